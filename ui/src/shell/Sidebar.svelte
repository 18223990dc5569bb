<script lang="ts">
  import Plus from "@lucide/svelte/icons/plus";

  import type { ProjectId } from "../bindings";
  import { matches } from "../format";
  import IconButton from "../parts/IconButton.svelte";
  import { placeAfterKey } from "../parts/keys";
  import SearchField from "../parts/SearchField.svelte";
  import { run, shortcut } from "../state/actions";
  import { call } from "../state/backend";
  import { attempt } from "../state/feedback.svelte";
  import { picture } from "../state/picture.svelte";
  import { takesFocus, view } from "../state/view.svelte";
  import ProjectList from "./ProjectList.svelte";

  const { shown }: { shown: ProjectId } = $props();

  let query = $state("");
  const projects = $derived(
    picture.overview.projects.filter(({ name, slug }) => matches(`${name} ${slug}`, query)),
  );
  const place = $derived(projects.findIndex(({ id }) => id === shown));

  function choose(id: ProjectId) {
    attempt(call("show_project", id));
    view.drawer = false;
    query = "";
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
    <ProjectList {projects} {place} onchoose={choose} {onkeydown} />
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
