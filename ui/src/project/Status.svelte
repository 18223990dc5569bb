<!-- The project's state, and all that the person can do about it. -->
<script lang="ts">
  import type { ComponentProps } from "svelte";

  import type { ProjectView, State } from "../bindings";
  import StateMark from "../parts/StateMark.svelte";
  import Words from "../parts/Words.svelte";
  import { isPressing } from "../state/presses.svelte";
  import Address from "./Address.svelte";
  import Cautions from "./Cautions.svelte";
  import Choices from "./Choices.svelte";
  import Excerpt from "./Excerpt.svelte";
  import NameTaken from "./NameTaken.svelte";
  import Progress from "./Progress.svelte";
  import Waiting from "./Waiting.svelte";

  const { project: known }: { project: ProjectView } = $props();

  /** A press is drawn at once, before the app has answered. */
  const project: ProjectView = $derived(
    isPressing(known.id) && known.state.kind !== "publishing" && known.state.kind !== "sending"
      ? { ...known, state: { kind: "sending", upload: null }, headline: "Publishing", detail: "" }
      : known,
  );
  const state = $derived(project.state);
  /** A replaced folder is a question, and no failure. */
  const isQuestion = $derived(state.kind === "failed" && state.problem.code === "folder_replaced");
  const failure = $derived(state.kind === "failed" && !isQuestion ? state : null);

  const marks: Record<State["kind"], ComponentProps<typeof StateMark>["mark"]> = {
    unpublished: "unpublished",
    sending: "publishing",
    publishing: "publishing",
    queued: "queued",
    held: "held",
    failed: "failed",
    stopped: "stopped",
    live: "live",
    preview_ready: "ready",
  };
</script>

<section class="card ruled" aria-label="State">
  <div class="top">
    <StateMark mark={isQuestion ? "held" : marks[state.kind]} />
    <div class="grow">
      <div role="status">
        <strong>{project.headline}</strong>
        {#if !failure}<span class="soft selectable"><Words text={project.detail} /></span>{/if}
      </div>
      {#if failure}
        <div class="selectable" role="alert">
          <p class="cause"><Words text={failure.problem.message} /></p>
          {#if project.live}<p>The previous version is still live.</p>{/if}
          <p class="soft"><Words text={failure.problem.hint} /></p>
        </div>
      {/if}
      <Progress {project} />
    </div>
    <div class="row"><Choices {project} /></div>
  </div>
  {#if failure?.deployment}
    <Excerpt deployment={failure.deployment} />
  {:else if state.kind === "held" && state.hold.kind === "slug_taken"}
    <NameTaken project={project.id} suggestion={state.hold.suggestion} />
  {/if}
  <Waiting {project} />
  <Cautions {project} />
  {#if state.kind === "preview_ready" && project.latest?.url}
    <Address url={project.latest.url} preview />
  {/if}
  {#if project.url}<Address url={project.url} />{/if}
</section>

<style>
  section {
    position: relative;
    flex: none;
    margin: 1px var(--gutter) 0;
    overflow: hidden;
    box-shadow: var(--lift);
  }

  .top {
    position: relative;
    display: flex;
    align-items: start;
    gap: 10px;
    min-height: 64px;
    padding: 12px 10px 12px 14px;
  }

  .top > :global(svg) {
    margin-top: 2px;
  }

  .top > .row {
    margin-top: 6px;
  }

  /* What moves with time follows on the same line, so that the card keeps its height. */
  [role="status"] {
    display: inline;
    overflow-wrap: anywhere;
  }

  strong {
    display: block;
    font-size: 14px;
  }

  .cause {
    color: var(--red);
    white-space: pre-line;
  }
</style>
