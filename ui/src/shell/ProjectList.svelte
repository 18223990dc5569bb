<!-- Any number of projects, of which only those near the view are drawn. -->
<script lang="ts">
  import type { Glance, Mark, ProjectId } from "../bindings";
  import { folder } from "../format";
  import { inSight } from "../parts/keys";
  import StateMark from "../parts/StateMark.svelte";

  interface Props {
    projects: Glance[];
    /** The place of the project that the window shows, or -1. */
    place: number;
    onchoose: (project: ProjectId) => void;
    onkeydown: (event: KeyboardEvent) => void;
  }

  const { projects, place, onchoose, onkeydown }: Props = $props();

  const ROW_PX = 31;
  const SPARE_ROWS = 6;
  const words: Record<Mark, string> = {
    unpublished: "Not live",
    publishing: "Publishing",
    queued: "Queued",
    held: "Needs you",
    failed: "Failed",
    missing: "Missing",
    changed: "Changed",
    live: "Live",
  };

  let list: HTMLElement;
  let top = $state(0);
  let windowHeight = $state(innerHeight);

  const chosen = $derived(projects[place]?.id);
  const first = $derived(Math.floor(top / ROW_PX) - SPARE_ROWS);
  const last = $derived(Math.floor((top + windowHeight) / ROW_PX) + SPARE_ROWS);
  // The chosen row is always there, since the list names it to screen readers.
  const drawn = $derived(
    [...projects.entries()].filter(([at]) => (at >= first && at <= last) || at === place),
  );

  $effect(() => {
    void [chosen, place];
    const row = list.querySelector<HTMLElement>("[aria-selected=true]");
    if (row) inSight(row);
  });
</script>

<svelte:window bind:innerHeight={windowHeight} />

<ul
  role="listbox"
  aria-label="Projects"
  aria-activedescendant={chosen && `project-${chosen}`}
  tabindex="0"
  style:--all-rows="{projects.length * ROW_PX}px"
  bind:this={list}
  onscroll={() => (top = list.scrollTop)}
  {onkeydown}
>
  {#each drawn as [at, project] (project.id)}
    <!-- svelte-ignore a11y_click_events_have_key_events (the list takes the keys) -->
    <li
      class="row"
      id="project-{project.id}"
      role="option"
      aria-selected={at === place}
      aria-posinset={at + 1}
      aria-setsize={projects.length}
      title={folder(project.folder)}
      style:top="{at * ROW_PX}px"
      onclick={() => onchoose(project.id)}
    >
      <StateMark mark={project.mark} />
      <span class="grow clip"><bdi>{project.name}</bdi></span>
      <span class="soft word">{words[project.mark]}</span>
    </li>
  {/each}
</ul>

<style>
  ul {
    position: relative;
    flex: 1 0 0;
    overflow-y: auto;
    outline: none;
  }

  ul::before {
    display: block;
    height: var(--all-rows);
    content: "";
  }

  li {
    position: absolute;
    inset-inline: 8px;
    height: 30px;
    padding: 0 8px;
    border-radius: 6px;
  }

  li:hover {
    background: var(--hover);
  }

  li[aria-selected="true"] {
    background: var(--chosen);
    font-weight: 500;
  }

  ul:focus-visible li[aria-selected="true"] {
    outline: 2px solid var(--blue);
    outline-offset: -2px;
  }

  .word {
    font-size: 11px;
    font-weight: 400;
  }
</style>
