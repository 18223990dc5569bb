<!-- The buttons that go with a state. -->
<script lang="ts">
  import type { PressId, ProjectView } from "../bindings";
  import { actor } from "../format";
  import { restore } from "../history/restore";
  import { run } from "../state/actions";
  import { call } from "../state/backend";
  import { nowToTheSecond } from "../state/clock";
  import { afterAsking, attempt } from "../state/feedback.svelte";
  import { press } from "../state/presses.svelte";
  import { view } from "../state/view.svelte";
  import Discard from "./Discard.svelte";

  const { project }: { project: ProjectView } = $props();
  /** A press that is sent sooner than this would only flash its Discard. */
  const SLOW_MS = 1000;

  const state = $derived(project.state);

  async function startOver() {
    await call("start_over", project.id);
    view.show("changes");
  }

  function replace(held: PressId, author: string) {
    const question = {
      title: "Replace what is live?",
      body: `The version by ${author} goes offline. It stays in History, where you can roll back to it.`,
      yes: "Replace it",
      destructive: true,
    };
    afterAsking(question, () => call("retry", held));
  }
</script>

{#snippet choice(title: string, act: () => void)}
  <button class="button" onclick={act}>{title}</button>
{/snippet}

{#if state.kind === "publishing"}
  {@render choice("Cancel", () => run("cancel"))}
{:else if state.kind === "sending"}
  {const sent = $derived(project.waiting.at(-1))}
  {#if sent && nowToTheSecond() - sent.made_at > SLOW_MS}<Discard press={sent.id} />{/if}
{:else if state.kind === "queued"}
  {@render choice("Retry now", () => attempt(call("retry", state.press)))}
  <Discard press={state.press} />
{:else if state.kind === "held"}
  {const { hold } = $derived(state)}
  {#if hold.kind === "login_needed"}
    {@render choice("Log in…", () => (view.login = project.server.url ?? ""))}
  {:else if hold.kind === "live_changed"}
    {@render choice("Publish anyway", () => replace(state.press, actor(hold.by)))}
  {:else if hold.kind === "interrupted"}
    {@render choice("Retry", () => attempt(call("retry", state.press)))}
  {/if}
  <Discard press={state.press} />
{:else if state.kind === "failed" && state.problem.code === "folder_replaced"}
  {@render choice("Add as a new project", () => attempt(startOver()))}
  {@render choice("Replace the site", () => attempt(press(project.id, "replace")))}
{:else if state.kind === "failed" && state.deployment}
  {const manner = $derived(project.latest?.target === "preview" ? "preview" : "rebuild")}
  {#if project.latest?.action === "publish"}
    {@render choice("Retry", () => run(manner))}
  {/if}
{:else if state.kind === "preview_ready" && project.latest}
  {const preview = $derived(project.latest)}
  {@render choice("Promote", () => restore(project.id, preview))}
{/if}
