<script lang="ts">
  import { number } from "../format";
  import { placeAfterKey } from "../parts/keys";
  import { picture } from "../state/picture.svelte";
  import { type Tab, view } from "../state/view.svelte";

  const tabs: [Tab, string][] = [
    ["changes", "Changes"],
    ["log", "Log"],
    ["history", "History"],
    ["settings", "Settings"],
  ];

  const tally = $derived(picture.survey?.current ? picture.survey.findings?.tally : null);
  const changes = $derived(tally ? tally.added + tally.changed + tally.removed : 0);

  function onkeydown(event: KeyboardEvent) {
    const place = tabs.findIndex(([tab]) => tab === view.tab);
    const next = tabs[placeAfterKey(event, place, tabs.length, ["ArrowLeft", "ArrowRight"])];
    if (!next) return;
    view.show(next[0]);
    document.getElementById(`tab-${next[0]}`)?.focus();
  }
</script>

<div role="tablist" aria-label="Project">
  {#each tabs as [tab, title] (tab)}
    <button
      class="row"
      id="tab-{tab}"
      role="tab"
      aria-selected={view.tab === tab}
      tabindex={view.tab === tab ? 0 : -1}
      onclick={() => view.show(tab)}
      {onkeydown}
    >
      {title}
      {#if tab === "changes" && changes > 0}<span class="tag">{number(changes)}</span>{/if}
    </button>
  {/each}
</div>

<style>
  div {
    display: flex;
    flex: none;
    gap: 20px;
    margin-top: 8px;
    padding: 0 var(--gutter);
    box-shadow: inset 0 -1px var(--line);
  }

  button {
    gap: 6px;
    height: 38px;
    color: var(--ink-soft);
    font-weight: 500;
    outline-offset: -2px;
  }

  button:hover {
    color: var(--ink);
  }

  [aria-selected="true"] {
    box-shadow: inset 0 -2px var(--ink);
    color: var(--ink);
  }
</style>
