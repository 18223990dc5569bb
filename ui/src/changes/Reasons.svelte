<!-- What stays on this computer, and why. -->
<script lang="ts">
  import ChevronRight from "@lucide/svelte/icons/chevron-right";

  import type { Findings } from "../bindings";
  import { number } from "../format";

  const { leftOut }: { leftOut: Findings["left_out"] } = $props();
</script>

{#if leftOut.total > 0}
  <details>
    <summary class="row">
      <ChevronRight /> <strong>Left out</strong>
      <span class="tag">{number(leftOut.total)}</span>
    </summary>
    <ul class="card ruled">
      {#each leftOut.first as [path, reason], index (index)}
        <li class="row">
          <code class="grow clip" title={path}>{path}</code>
          <span class="soft small">{reason}</span>
        </li>
      {/each}
      {#if leftOut.total > leftOut.first.length}
        <li class="row soft">and {number(leftOut.total - leftOut.first.length)} more</li>
      {/if}
    </ul>
  </details>
{/if}

<style>
  summary {
    width: fit-content;
    gap: 6px;
    border-radius: 4px;
    list-style: none;
  }

  summary::-webkit-details-marker {
    display: none;
  }

  summary > :global(svg) {
    color: var(--ink-soft);
  }

  [open] > summary > :global(svg) {
    rotate: 90deg;
  }

  ul {
    margin-top: 10px;
  }

  li {
    height: 32px;
    padding: 0 14px;
  }
</style>
