<script lang="ts">
  import type { Snippet } from "svelte";

  const { title, note, children }: { title: string; note?: string; children: Snippet } = $props();
</script>

<section aria-label={title}>
  <div class="heading">
    <h2>{title}</h2>
    {#if note}<p class="soft">{note}</p>{/if}
  </div>
  <div class="card ruled">{@render children()}</div>
</section>

<style>
  .heading {
    display: flex;
    flex-wrap: wrap;
    gap: 0 8px;
    margin-bottom: 8px;
  }
</style>
