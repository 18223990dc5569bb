<script lang="ts">
  import Plus from "@lucide/svelte/icons/plus";

  import type { Mark, ProjectId } from "../bindings";
  import { folder, matches } from "../format";
  import IconButton from "../parts/IconButton.svelte";
  import { inSight, placeAfterKey } from "../parts/keys";
  import SearchField from "../parts/SearchField.svelte";
  import StateMark from "../parts/StateMark.svelte";
  import { run, shortcut } from "../state/actions";
  import { call } from "../state/backend";
  import { attempt } from "../state/feedback.svelte";
  import { picture } from "../state/picture.svelte";
  import { takesFocus, view } from "../state/view.svelte";

  const { shown }: { shown: ProjectId } = $props();

  const words: Record<Mark, string> = {
    unpublished: "New",
    publishing: "Publishing",
    queued: "Queued",
    held: "Needs you",
    failed: "Failed",
    missing: "Missing",
    changed: "Changed",
    live: "Live",
  };

  let query = $state("");
  const projects = $derived(
    picture.overview.projects.filter(({ name, slug }) => matches(`${name} ${slug}`, query)),
  );
  const place = $derived(projects.findIndex(({ id }) => id === shown));

  function choose(id: ProjectId) {
    attempt(call("show_project", id));
    view.drawer = false;
  }

  function onkeydown(event: KeyboardEvent) {
    const next = projects[placeAfterKey(event, place, projects.length)];
    const chosen = projects[Math.max(place, 0)];
    if (next) attempt(call("show_project", next.id));
    else if (event.key === "Enter" && chosen) choose(chosen.id);
    else if (event.key === "Escape") view.drawer = false;
  }
</script>

{#if view.drawer}
  <div class="veil" role="presentation" onclick={() => (view.drawer = false)}></div>
{/if}
<nav aria-label="Projects" class={{ out: view.drawer }}>
  <div class="row top">
    <SearchField
      label="Search projects"
      bind:value={query}
      {onkeydown}
      {@attach takesFocus("projects")}
    />
    <IconButton
      icon={Plus}
      label="Add a project"
      keys={shortcut("add_project")}
      onclick={() => run("add_project")}
    />
  </div>
  {#if projects.length > 0}
    <ul
      role="listbox"
      aria-label="Projects"
      aria-activedescendant={place < 0 ? undefined : `project-${shown}`}
      tabindex="0"
      {onkeydown}
    >
      {#each projects as project (project.id)}
        <!-- svelte-ignore a11y_click_events_have_key_events (the list takes the keys) -->
        <li
          class="row"
          id="project-{project.id}"
          role="option"
          aria-selected={project.id === shown}
          title={folder(project.folder)}
          onclick={() => choose(project.id)}
          {@attach project.id === shown && inSight}
        >
          <StateMark mark={project.mark} />
          <span class="grow clip"><bdi>{project.name}</bdi></span>
          <span class="soft word">{words[project.mark]}</span>
        </li>
      {/each}
    </ul>
  {:else}
    <p class="soft grow">No project matches.</p>
  {/if}
  <button class="button quiet commands" onclick={() => run("palette")}>
    Commands <kbd>{shortcut("palette")}</kbd>
  </button>
</nav>

<style>
  nav {
    display: flex;
    flex: none;
    flex-direction: column;
    width: 240px;
    border-right: 1px solid var(--line);
    background: var(--shelf);
  }

  .top {
    flex: none;
    gap: 4px;
    height: 60px;
    padding: 0 8px 0 10px;
  }

  ul {
    flex: 1;
    padding: 0 8px;
    overflow-y: auto;
    outline: none;
  }

  li {
    height: 30px;
    margin-bottom: 1px;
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

  p {
    padding: 5px 16px;
  }

  .commands {
    justify-content: space-between;
    margin: 8px;
    padding: 0 8px;
    font-weight: 400;
  }

  @media (max-width: 800px) {
    nav {
      position: fixed;
      inset: 0 auto 0 0;
      z-index: 4;
      box-shadow: var(--float);
    }

    nav:not(.out) {
      display: none;
    }

    .veil {
      position: fixed;
      inset: 0;
      z-index: 3;
      background: var(--veil);
    }
  }
</style>
