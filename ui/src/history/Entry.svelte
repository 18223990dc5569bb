<script lang="ts">
  import FileDiff from "@lucide/svelte/icons/file-diff";
  import ScrollText from "@lucide/svelte/icons/scroll-text";

  import type { Deployment, HistoryEntry, ProjectId } from "../bindings";
  import ChangeList from "../changes/ChangeList.svelte";
  import { actor, ago, dateAndTime, deed, duration } from "../format";
  import IconButton from "../parts/IconButton.svelte";
  import Link from "../parts/Link.svelte";
  import StateMark from "../parts/StateMark.svelte";
  import { call } from "../state/backend";
  import { attempt } from "../state/feedback.svelte";
  import { view } from "../state/view.svelte";
  import { restore } from "./restore";
  import { statusMarks, statusWords, timeTaken } from "./status";

  interface Props {
    project: ProjectId;
    entry: HistoryEntry;
    /** The deployment that it brought back. */
    source: Deployment | undefined;
  }

  const { project, entry, source }: Props = $props();

  let isOpen = $state(false);
  const taken = $derived(timeTaken(entry));
  const author = $derived(actor(entry.started_by));

  async function showLog() {
    await call("show_log", entry.id);
    view.show("log");
  }
</script>

<li aria-label="Deployment {entry.number}">
  <div class="summary">
    <StateMark mark={statusMarks[entry.status]} />
    <div class="grow">
      <div class="row">
        <span class="soft figures">#{entry.number}</span>
        <span class="title figures">
          {deed(entry)}
          {#if source}{entry.action === "rollback" ? "to" : "of"} #{source.number}{/if}
        </span>
        {#if statusWords[entry.status]}<span class="tag">{statusWords[entry.status]}</span>{/if}
      </div>
      <p class="soft small clip" title="{dateAndTime(entry.started_at)}, by {author}">
        {ago(entry.started_at)} · {author}
      </p>
      {#if entry.status === "failed" && entry.error}
        <p class="small clip" title={entry.error.message}>{entry.error.message}</p>
      {:else if entry.target === "preview" && entry.url}
        <p class="small row"><Link url={entry.url} /></p>
      {/if}
    </div>
    <div class="row actions">
      {#if entry.restorable && entry.status !== "live"}
        <button class="button" onclick={() => restore(project, entry)}>
          {entry.target === "preview" ? "Promote" : "Roll back"}
        </button>
      {/if}
      <span class="soft small figures taken">{taken === null ? "" : duration(taken)}</span>
      <IconButton
        icon={FileDiff}
        label="Changes of #{entry.number}"
        aria-expanded={isOpen}
        disabled={!entry.snapshot}
        onclick={() => (isOpen = !isOpen)}
      />
      <IconButton
        icon={ScrollText}
        label="Log of #{entry.number}"
        onclick={() => attempt(showLog())}
      />
    </div>
  </div>
  {#if isOpen}
    <div class="changes">
      <ChangeList {project} deployment={entry.id}>
        <span class="soft small">Against what was live before it</span>
      </ChangeList>
    </div>
  {/if}
</li>

<style>
  .summary {
    display: flex;
    align-items: start;
    gap: 10px;
    padding: 10px 8px 10px 14px;
  }

  .summary > :global(svg) {
    margin-top: 2px;
  }

  .title {
    font-weight: 500;
  }

  .actions {
    gap: 2px;
    margin-top: 6px;
  }

  .taken {
    min-width: 56px;
    margin-right: 8px;
    text-align: right;
  }

  .changes {
    padding: 0 14px 14px 40px;
  }
</style>
