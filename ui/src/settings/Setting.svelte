<!-- One row of a section: what it is on the left, its control on the right. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  import type { Problem } from "../bindings";
  import ProblemNote from "../parts/ProblemNote.svelte";

  interface Props {
    label: string;
    /** The ID of the control that the label names. */
    control?: string;
    note?: string;
    problem?: Problem | null;
    children: Snippet;
  }

  const { label, control, note, problem = null, children }: Props = $props();
</script>

<div class="setting">
  <svelte:element this={control ? "label" : "span"} for={control}>{label}</svelte:element>
  <div class="control">
    <div class="row">{@render children()}</div>
    {#if note && !problem}<p class="soft small">{note}</p>{/if}
    <ProblemNote {problem} />
  </div>
</div>

<style>
  .setting {
    display: grid;
    grid-template-columns: 150px minmax(0, 1fr);
    align-items: start;
    gap: 12px;
    padding: 8px 14px;
  }

  .setting > :first-child {
    padding: 4px 0;
    font-weight: 500;
  }

  .control {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 4px;
  }

  .row {
    min-height: 28px;
  }

  .row :global(.input) {
    max-width: 340px;
  }
</style>
