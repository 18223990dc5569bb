<script lang="ts">
  import type { PressId } from "../bindings";
  import { call } from "../state/backend";
  import { afterAsking } from "../state/feedback.svelte";

  const { press }: { press: PressId } = $props();

  const question = {
    title: "Discard this press?",
    body: "It will not be sent. Your files stay as they are.",
    yes: "Discard the press",
    no: "Keep it",
    destructive: true,
  };

  function onclick() {
    // A newer press may take this one's place while the question is open.
    const asked = press;
    afterAsking(question, () => call("discard", asked));
  }
</script>

<button class="button" {onclick}>Discard</button>
