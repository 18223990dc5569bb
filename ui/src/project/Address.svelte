<script lang="ts">
  import Globe from "@lucide/svelte/icons/globe";

  import { reach } from "../format";
  import Link from "../parts/Link.svelte";
  import { call } from "../state/backend";
  import { attempt, copy } from "../state/feedback.svelte";

  const { url, preview = false }: { url: string; preview?: boolean } = $props();
</script>

<div class="strip" role="group" aria-label={preview ? "Preview link" : "Link"}>
  <Globe />
  <Link {url} />
  {#if preview}<span class="tag">Preview</span>{/if}
  <span class="grow clip soft small"><span class="reach">{reach(url)}</span></span>
  <span class="row">
    <button class="button quiet" onclick={() => attempt(copy(url, "the link"))}>Copy</button>
    <button class="button quiet" onclick={() => attempt(call("open_link", url))}>Open</button>
  </span>
</div>

<style>
  .row {
    gap: 0;
  }

  .grow {
    container-type: inline-size;
  }

  @container (max-width: 170px) {
    .reach {
      display: none;
    }
  }
</style>
