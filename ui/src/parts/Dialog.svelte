<script lang="ts">
  import type { Snippet } from "svelte";

  interface Props {
    title: string;
    onclose: () => void;
    /** Draws no heading and no padding. */
    bare?: boolean;
    children: Snippet;
  }

  const { title, onclose, bare = false, children }: Props = $props();

  function open(dialog: HTMLDialogElement) {
    const opener = document.activeElement;
    dialog.showModal();
    return () => {
      if (opener instanceof HTMLElement && document.activeElement === document.body) opener.focus();
    };
  }
</script>

<dialog
  class={["floating", { bare }]}
  aria-label={title}
  {onclose}
  onpointerdown={(event) => event.target === event.currentTarget && onclose()}
  {@attach open}
>
  <div>
    {#if !bare}<h2>{title}</h2>{/if}
    {@render children()}
  </div>
</dialog>

<style>
  dialog {
    width: 420px;
    margin: 14vh auto auto;
    padding: 0;
    max-height: 82vh;
  }

  dialog::backdrop {
    background: var(--veil);
  }

  dialog:not(.bare) > div {
    display: grid;
    gap: 8px;
    padding: 20px;
  }

  .bare {
    width: 520px;
  }

  h2 {
    font-size: 15px;
    overflow-wrap: anywhere;
  }

  dialog :global(.choices) {
    display: flex;
    justify-content: end;
    gap: 8px;
    margin-top: 12px;
  }
</style>
