<script lang="ts">
  import Search from "@lucide/svelte/icons/search";
  import type { HTMLInputAttributes } from "svelte/elements";

  interface Props extends HTMLInputAttributes {
    label: string;
    value: string;
  }

  let { label, value = $bindable(), ...rest }: Props = $props();
</script>

<div>
  <Search />
  <input
    class="input"
    aria-label={label}
    placeholder={label}
    spellcheck="false"
    onkeyup={(event) => event.key === "Escape" && (value = "")}
    bind:value
    {...rest}
  />
</div>

<style>
  div {
    position: relative;
    flex: 1;
    min-width: 0;
    max-width: 240px;
  }

  div > :global(svg) {
    position: absolute;
    top: 7px;
    left: 8px;
    width: 14px;
    height: 14px;
    color: var(--ink-soft);
    pointer-events: none;
  }

  input {
    padding-left: 28px;
  }

  input:not(:focus) {
    border-color: var(--line);
  }
</style>
