<!-- The files that a deployment changed or, with none, that the next press would. -->
<script lang="ts">
  import SquareDot from "@lucide/svelte/icons/square-dot";
  import SquareMinus from "@lucide/svelte/icons/square-minus";
  import SquarePlus from "@lucide/svelte/icons/square-plus";
  import { type Snippet, untrack } from "svelte";

  import type { Change, DeploymentId, ProjectId, Sample } from "../bindings";
  import { bytes, number } from "../format";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import SearchField from "../parts/SearchField.svelte";
  import { call } from "../state/backend";
  import { Latest } from "../state/task.svelte";

  interface Props {
    project: ProjectId;
    deployment?: DeploymentId;
    /** A new value says that the list may have changed. */
    revision?: string;
    /** The heading. */
    children: Snippet;
  }

  const { project, deployment, revision, children }: Props = $props();

  const FEW = 10;
  const PAGE = 100;
  const icons = { added: SquarePlus, changed: SquareDot, removed: SquareMinus };

  let filter = $state("");
  let limit = $state(PAGE);
  const list = new Latest<Sample<Change>>();
  // A string, so that an equal request is not made again.
  const request = $derived([project, deployment, revision].join());

  $effect(() => {
    void [request, filter, limit];
    untrack(() => list.load(call("list_changes", project, deployment ?? null, filter, limit)));
  });
</script>

<div class="list">
  <div class="row heading">
    <div class="row grow">{@render children()}</div>
    {#if filter || (list.value?.total ?? 0) > FEW}
      <SearchField label="Filter files" bind:value={filter} />
    {/if}
  </div>
  <ProblemNote problem={list.problem} quiet />
  {#if list.value}
    {const rest = $derived(list.value.total - list.value.first.length)}
    <ul class="card ruled" aria-label="Files">
      {#each list.value.first as { path, kind, size }, index (index)}
        {const Icon = $derived(icons[kind])}
        {const split = $derived(path.lastIndexOf("/") + 1)}
        <li class="row {kind}">
          <Icon role="img" aria-label={kind} />
          <span class="path grow selectable" title={path}>
            <span class="clip soft">{path.slice(0, split)}</span><span class="clip name">
              {path.slice(split)}
            </span>
          </span>
          <span class="soft small figures">{bytes(size)}</span>
        </li>
      {:else}
        <li class="row soft">{filter ? "No file matches." : "No file changed."}</li>
      {/each}
    </ul>
    {#if rest > 0}
      <button class="button" onclick={() => (limit += 5 * PAGE)}>
        Show more of the other {number(rest)}
      </button>
    {/if}
  {/if}
</div>

<style>
  .list {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 8px;
  }

  .heading {
    white-space: nowrap;
  }

  li {
    gap: 10px;
    height: 32px;
    padding: 0 14px;
  }

  .path {
    display: flex;
  }

  .name {
    flex: none;
    max-width: 80%;
  }

  .added > :global(svg) {
    color: var(--green);
  }

  .changed > :global(svg) {
    color: var(--yellow);
  }

  .removed > :global(svg) {
    color: var(--red);
  }

  .removed .name {
    color: var(--ink-soft);
    text-decoration: line-through;
  }

  button {
    justify-self: center;
  }
</style>
