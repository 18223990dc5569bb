<script lang="ts">
  import type { ProjectView } from "../bindings";
  import Changes from "../changes/Changes.svelte";
  import History from "../history/History.svelte";
  import Log from "../log/Log.svelte";
  import Settings from "../settings/Settings.svelte";
  import { view } from "../state/view.svelte";
  import Header from "./Header.svelte";
  import Status from "./Status.svelte";
  import Tabs from "./Tabs.svelte";

  const { project }: { project: ProjectView } = $props();

  const panels = { changes: Changes, log: Log, history: History, settings: Settings };
  const Panel = $derived(panels[view.tab]);
</script>

<Header {project} />
<div class="body">
  <Status {project} />
  <Tabs />
  <div class="panel" role="tabpanel" aria-labelledby="tab-{view.tab}">
    <Panel {project} />
  </div>
</div>

<style>
  .body {
    display: flex;
    flex: 1;
    flex-direction: column;
    overflow-y: auto;
  }

  .panel {
    display: flex;
    flex: 1 0 0;
    flex-direction: column;
    min-height: 180px;
  }
</style>
