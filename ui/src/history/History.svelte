<script lang="ts">
  import HistoryIcon from "@lucide/svelte/icons/history";
  import { untrack } from "svelte";

  import type { HistoryEntry, ProjectView } from "../bindings";
  import Blank from "../parts/Blank.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import { call } from "../state/backend";
  import { Latest } from "../state/task.svelte";
  import Chart from "./Chart.svelte";
  import Entry from "./Entry.svelte";

  const { project }: { project: ProjectView } = $props();

  const history = new Latest<HistoryEntry[]>();
  const revision = $derived(JSON.stringify([project.latest, project.live, project.synced_at]));

  $effect(() => {
    void revision;
    untrack(() => history.load(call("history", project.id)));
  });
</script>

{#if history.value?.length === 0}
  <Blank icon={HistoryIcon} title="No deployments yet">
    Each publish is listed here with its log, and can be brought back.
  </Blank>
{:else}
  <div class="page">
    <ProblemNote problem={history.problem} />
    {#if history.value}
      <Chart deployments={history.value} usual={project.usual_ms} />
      <ol class="card ruled" aria-label="Deployments">
        {#each history.value as entry (entry.id)}
          {const source = $derived(history.value.find(({ id }) => id === entry.source))}
          <Entry project={project.id} {entry} {source} />
        {/each}
      </ol>
    {/if}
  </div>
{/if}
