<!-- Why something that the person asked for did not happen. Being offline is no alarm. -->
<script lang="ts">
  import type { Problem } from "../bindings";
  import Words from "./Words.svelte";

  const { problem, quiet = false }: { problem: Problem | null; quiet?: boolean } = $props();
  const alarming = $derived(!quiet && problem?.code !== "unreachable");
</script>

{#if problem}
  <p class="selectable small soft" role={alarming ? "alert" : undefined} aria-live="polite">
    <span class={{ alarming }}><Words text={problem.message} /></span>
    <Words text={problem.hint} />
  </p>
{/if}

<style>
  span {
    color: var(--ink);
  }

  .alarming {
    color: var(--red);
  }
</style>
