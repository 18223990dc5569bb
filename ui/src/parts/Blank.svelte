<!-- What a tab says while it has nothing to list. -->
<script lang="ts">
  import type { Component, Snippet } from "svelte";

  interface Props {
    icon: Component;
    title: string;
    children?: Snippet;
  }

  const { icon: Icon, title, children }: Props = $props();
</script>

<div class="blank">
  <Icon />
  <h2>{title}</h2>
  <div class="soft">{@render children?.()}</div>
</div>

<style>
  .blank {
    display: grid;
    justify-items: center;
    gap: 2px;
    max-width: 400px;
    margin: auto;
    padding: 32px 16px;
    text-align: center;
  }

  .blank > :global(svg) {
    width: 22px;
    height: 22px;
    margin-bottom: 8px;
    color: var(--ink-soft);
    stroke-width: 1.5;
  }

  h2 {
    font-weight: 500;
  }
</style>
