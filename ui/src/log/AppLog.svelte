<!-- What a container app prints while it runs. -->
<script lang="ts">
  import { onMount, type Snippet, tick } from "svelte";

  import type { Problem, ProjectId, RuntimeLine } from "../bindings";
  import { timeOfDay } from "../format";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import { asProblem, call } from "../state/backend";

  const { project, source }: { project: ProjectId; source: Snippet } = $props();

  const KEPT_LINES = 1000;
  const DRAWN_LETTERS = 2000;
  const PACE_MS = 1000;

  let lines = $state.raw<RuntimeLine[]>([]);
  let problem = $state.raw<Problem | null>(null);
  let scroller: HTMLElement | null;

  async function readOn() {
    const more = await call("app_log", project, lines.at(-1)?.cursor ?? null);
    problem = null;
    if (!scroller || more.length === 0) return;
    const follows = scroller.scrollTop + scroller.clientHeight >= scroller.scrollHeight - 2;
    lines = [...lines, ...more].slice(-KEPT_LINES);
    await tick();
    if (follows) scroller?.scrollTo({ top: scroller.scrollHeight });
  }

  onMount(async () => {
    while (scroller) {
      if (!document.hidden) await readOn().catch((thrown) => (problem = asProblem(thrown)));
      await new Promise((rested) => setTimeout(rested, PACE_MS));
    }
  });
</script>

<div class="row toolbar">
  {@render source()}
  <ProblemNote {problem} quiet />
</div>
<!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls) -->
<div
  class="lines mono selectable"
  role="log"
  aria-label="App log"
  aria-live="off"
  tabindex="0"
  bind:this={scroller}
>
  {#each lines as line (line)}
    <div data-time={timeOfDay(line.at)}>{line.text.slice(0, DRAWN_LETTERS)}</div>
  {:else}
    <p class="soft">The app has printed nothing yet.</p>
  {/each}
</div>

<style>
  .lines {
    flex: 1 1 0;
    padding: 8px var(--gutter);
    overflow: auto;
    border-top: 1px solid var(--line);
    outline-offset: -2px;
    white-space: pre;
  }

  [data-time]::before {
    margin-right: 14px;
    color: var(--ink-soft);
    content: attr(data-time);
  }
</style>
