<!-- Which deployment the log is of, and its steps with their times. -->
<script lang="ts">
  import type { ShownLog } from "../bindings";
  import { duration, elapsed } from "../format";
  import StateMark from "../parts/StateMark.svelte";
  import { call } from "../state/backend";
  import { nowToTheSecond } from "../state/clock";
  import { attempt } from "../state/feedback.svelte";
  import { statusMarks } from "../history/status";

  interface Props {
    log: ShownLog;
    isLatest: boolean;
    onchoose: (line: number) => void;
  }

  const { log, isLatest, onchoose }: Props = $props();

  const lastMark = $derived(log.status === "live" ? "ready" : statusMarks[log.status]);
</script>

<div class="row steps small">
  <span class="soft figures">#{log.number}</span>
  <ol class="row grow" aria-label="Steps">
    {#each log.steps as step, index (step.line)}
      {const next = $derived(log.steps[index + 1])}
      {const end = $derived(next?.started_at ?? log.ended_at)}
      <li>
        <button class="button quiet" title={step.name} onclick={() => onchoose(step.line)}>
          <StateMark mark={next ? "ready" : lastMark} />
          <span class="clip name">{step.name}</span>
          <span class="figures">
            {end ? duration(end - step.started_at) : elapsed(nowToTheSecond() - step.started_at)}
          </span>
        </button>
      </li>
    {/each}
  </ol>
  {#if !isLatest}
    <button class="button" onclick={() => attempt(call("show_log", null))}>Show the latest</button>
  {/if}
</div>

<style>
  .steps {
    flex: none;
    height: 36px;
    padding: 0 var(--gutter);
    border-block: 1px solid var(--line);
    background: var(--shelf);
  }

  ol {
    gap: 0;
    height: 100%;
    overflow-x: auto;
  }

  li {
    display: flex;
  }

  .button {
    height: 24px;
    padding: 0 8px;
  }

  li .button {
    font-weight: 400;
  }

  li :global(svg) {
    width: 14px;
    height: 14px;
  }

  .name {
    max-width: 180px;
    color: var(--ink);
  }
</style>
