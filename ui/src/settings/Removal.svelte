<script lang="ts">
  import type { ProjectView } from "../bindings";
  import { call } from "../state/backend";
  import { afterAsking } from "../state/feedback.svelte";
  import { picture } from "../state/picture.svelte";
  import Section from "./Section.svelte";

  const { project }: { project: ProjectView } = $props();

  function unpublish() {
    const { id, name, url } = project;
    const effect = picture.survey?.findings?.plan.recipe.release
      ? "The other host keeps the site until you take it down there."
      : `${url ?? "The link"} stops working.`;
    const question = {
      title: `Unpublish ${name}?`,
      body: `${effect} History, variables and volumes are kept.`,
      yes: "Take it offline",
      destructive: true,
    };
    afterAsking(question, () => call("unpublish", id));
  }

  function remove() {
    const { id, name, live, waiting } = project;
    const consequences = [
      "Its folder is not touched.",
      live && "Its site stays live.",
      waiting.length > 0 && "A press is still waiting to be sent.",
    ];
    const question = {
      title: `Remove ${name} from the workspace?`,
      body: consequences.filter(Boolean).join(" "),
      yes: "Remove",
      destructive: true,
    };
    afterAsking(question, () => call("remove_project", id));
  }
</script>

<Section title="Taking it down">
  {#if project.live}
    <div class="strip">
      <p class="grow soft">Stop serving the site. You can publish or roll back later.</p>
      <button class="button danger" onclick={unpublish}>Unpublish…</button>
    </div>
  {/if}
  <div class="strip">
    <p class="grow soft">Take the project off this list. The folder and the site stay.</p>
    <button class="button danger" onclick={remove}>Remove project…</button>
  </div>
</Section>

<style>
  .strip {
    min-height: 44px;
    padding-right: 14px;
  }
</style>
