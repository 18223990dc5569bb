<script lang="ts">
  import Info from "@lucide/svelte/icons/info";

  import Words from "../parts/Words.svelte";
  import { call } from "../state/backend";
  import { attempt } from "../state/feedback.svelte";
  import { picture } from "../state/picture.svelte";
</script>

<ul aria-label="Notices" aria-live="polite">
  {#each picture.overview.notices as { id, text } (id)}
    <li class="strip caution">
      <Info />
      <p class="grow selectable"><Words {text} /></p>
      <button class="button" onclick={() => attempt(call("dismiss", id))}>Dismiss</button>
    </li>
  {/each}
</ul>

<style>
  ul {
    flex: none;
    max-height: 30vh;
    overflow-y: auto;
  }

  li {
    padding: 8px var(--gutter);
    border-bottom: 1px solid var(--line);
  }
</style>
