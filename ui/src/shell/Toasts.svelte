<script lang="ts">
  import X from "@lucide/svelte/icons/x";

  import IconButton from "../parts/IconButton.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import { feedback } from "../state/feedback.svelte";
</script>

<div class="toasts" aria-live="polite">
  {#if feedback.problem}
    <div class="floating strip">
      <ProblemNote problem={feedback.problem} />
      <IconButton icon={X} label="Dismiss" onclick={() => (feedback.problem = null)} />
    </div>
  {/if}
  {#if feedback.remark}<p class="floating">{feedback.remark}</p>{/if}
</div>

<style>
  .toasts {
    position: absolute;
    inset: auto 16px 16px auto;
    z-index: 2;
    display: grid;
    justify-items: end;
    gap: 8px;
    max-width: 440px;
  }

  p {
    padding: 8px 14px;
  }
</style>
