<script lang="ts">
  import PanelLeft from "@lucide/svelte/icons/panel-left";

  import type { ProjectView } from "../bindings";
  import { folder } from "../format";
  import IconButton from "../parts/IconButton.svelte";
  import { run, shortcut } from "../state/actions";
  import PublishButton from "./PublishButton.svelte";

  const { project }: { project: ProjectView } = $props();
</script>

<header class="row">
  <span class="opener">
    <IconButton
      icon={PanelLeft}
      label="Show projects"
      keys={shortcut("find_project")}
      onclick={() => run("find_project")}
    />
  </span>
  <div class="grow">
    <h1 class="clip selectable" title={project.name}><bdi>{project.name}</bdi></h1>
    <p class="clip soft small selectable" title={project.folder}>{folder(project.folder)}</p>
  </div>
  <button class="button" title={shortcut("new_window")} onclick={() => run("new_window")}>
    New window
  </button>
  <PublishButton />
</header>

<style>
  header {
    flex: none;
    height: 60px;
    padding: 0 var(--gutter);
  }

  h1 {
    font-size: 15px;
    letter-spacing: -0.005em;
  }

  p {
    line-height: 16px;
  }

  .opener {
    display: none;
  }

  @media (max-width: 800px) {
    .opener {
      display: flex;
    }
  }
</style>
