<!-- It is never disabled: pressing is always safe. -->
<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";

  import type { Verb } from "../bindings";
  import { placeAfterKey } from "../parts/keys";
  import { run, shortcut } from "../state/actions";

  const others: { verb: Verb; title: string; note: string }[] = [
    { verb: "preview", title: "Make a preview", note: "At a link of its own. Nothing goes live." },
    { verb: "rebuild", title: "Rebuild", note: "Builds again, even with no changes." },
  ];

  /** The place of the menu's chosen item, while it is open. */
  let place = $state<number | null>(null);
  let opener: HTMLButtonElement;
  let root: HTMLElement;

  function close() {
    place = null;
    opener.focus();
  }

  function onkeydown(event: KeyboardEvent) {
    const next = placeAfterKey(event, place ?? 0, others.length);
    if (next >= 0) place = next;
    if (event.key === "Escape" || event.key === "Tab") close();
  }

  function choose(verb: Verb) {
    close();
    run(verb);
  }
</script>

<svelte:window onpointerdown={({ target }) => root.contains(target as Node) || (place = null)} />

<div class="split" bind:this={root}>
  <button class="button primary main" title={shortcut("publish")} onclick={() => run("publish")}>
    Publish
  </button>
  <button
    class="button primary more"
    aria-label="Preview or rebuild"
    aria-haspopup="menu"
    aria-expanded={place !== null}
    bind:this={opener}
    onclick={() => (place = place === null ? 0 : null)}
  >
    <ChevronDown />
  </button>
  {#if place !== null}
    <div class="floating" role="menu" aria-label="Preview or rebuild" tabindex="-1" {onkeydown}>
      {#each others as { verb, title, note }, index (verb)}
        <button
          role="menuitem"
          tabindex="-1"
          onpointermove={() => (place = index)}
          onclick={() => choose(verb)}
          {@attach index === place && ((item) => item.focus())}
        >
          <span class="row"><span class="grow">{title}</span> <kbd>{shortcut(verb)}</kbd></span>
          <span class="soft small">{note}</span>
        </button>
      {/each}
    </div>
  {/if}
</div>

<style>
  .split {
    position: relative;
    display: flex;
    gap: 1px;
  }

  .main {
    padding: 0 16px;
    border-radius: 6px 0 0 6px;
  }

  .more {
    padding: 0 5px;
    border-radius: 0 6px 6px 0;
  }

  [role="menu"] {
    position: absolute;
    top: 34px;
    right: 0;
    z-index: 2;
    display: grid;
    width: 280px;
    padding: 4px;
  }

  [role="menuitem"] {
    display: grid;
    padding: 6px 10px;
    border-radius: 6px;
    outline: none;
  }

  [role="menuitem"]:focus {
    background: var(--chosen);
  }
</style>
