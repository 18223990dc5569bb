<!-- How long the latest builds took, oldest first. -->
<script lang="ts">
  import type { Deployment, Status } from "../bindings";
  import { duration } from "../format";
  import { timeTaken } from "./status";

  const { deployments, usual }: { deployments: Deployment[]; usual: number | null } = $props();

  const BARS = 24;
  const RAN_TO_ITS_END: Status[] = ["live", "ready", "failed"];

  const bars = $derived(
    deployments
      .filter(({ action, status }) => action === "publish" && RAN_TO_ITS_END.includes(status))
      .slice(0, BARS)
      .map((deployment) => ({ ...deployment, ms: timeTaken(deployment) ?? 0 }))
      .reverse(),
  );
  const longest = $derived(Math.max(1, ...bars.map(({ ms }) => ms)));
  const label = $derived(`Build times, oldest first: ${bars.map(({ ms }) => duration(ms))}`);
</script>

{#if bars.length > 1}
  <div class="row">
    <div class="grow">
      <h2>Build times</h2>
      <p class="soft">
        {usual ? `Usually ${duration(usual)}, and at` : "At"} most {duration(longest)}
      </p>
    </div>
    <div class="bars" role="img" aria-label={label}>
      {#each bars as { id, number, status, ms } (id)}
        <div
          class={status}
          title="#{number}: {duration(ms)}"
          style:height="{(ms / longest) * 100}%"
        ></div>
      {/each}
    </div>
  </div>
{/if}

<style>
  .bars {
    display: flex;
    align-items: end;
    gap: 3px;
    height: 40px;
    padding: 0 3px;
    border-bottom: 1px solid var(--line-strong);
  }

  .bars > div {
    width: 10px;
    min-height: 3px;
    border-radius: 2px 2px 0 0;
    background: var(--line-strong);
  }

  .bars > .live {
    background: var(--green);
  }

  .bars > .failed {
    background: var(--red);
  }
</style>
