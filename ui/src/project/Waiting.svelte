<!-- Presses that wait their turn, or for the server. -->
<script lang="ts">
  import CornerDownRight from "@lucide/svelte/icons/corner-down-right";

  import type { PressView, ProjectView } from "../bindings";
  import { ago, deed } from "../format";
  import Discard from "./Discard.svelte";

  const { project }: { project: ProjectView } = $props();

  const featured = $derived("press" in project.state ? project.state.press : null);
  const presses = $derived(
    project.waiting.filter(({ id, stage }) => id === featured || stage.kind !== "sending"),
  );

  function words(press: PressView): string {
    const isPublish = press.action === "publish" && press.target === "live";
    const subject = isPublish ? "Your newer changes are" : `Your ${deed(press).toLowerCase()} is`;
    if (press.id === featured) return `Your ${deed(press).toLowerCase()} is saved`;
    return `${subject} ${press.stage.kind === "behind" ? "next" : "waiting"}`;
  }
</script>

{#each presses as press (press.id)}
  <div class="strip">
    <CornerDownRight />
    <p class="grow">{words(press)} <span class="soft">· pressed {ago(press.made_at)}</span></p>
    {#if press.id !== featured}<Discard press={press.id} />{/if}
  </div>
{/each}
