<script lang="ts">
  import Dialog from "../parts/Dialog.svelte";
  import type { Question } from "../state/feedback.svelte";

  interface Props extends Question {
    answer: (yes: boolean) => void;
  }

  const { title, body, yes, no = "Cancel", destructive, answer }: Props = $props();
</script>

<Dialog {title} onclose={() => answer(false)}>
  <p class="soft">{body}</p>
  <!-- The harmless choice comes first, and so has the focus. -->
  <div class="choices">
    <button class="button" onclick={() => answer(false)}>{no}</button>
    <button class={["button primary", { danger: destructive }]} onclick={() => answer(true)}>
      {yes}
    </button>
  </div>
</Dialog>
