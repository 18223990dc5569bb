<!-- A published page opens in the system's browser, never in a window that can call commands. -->
<script lang="ts">
  import { call } from "../state/backend";
  import { attempt } from "../state/feedback.svelte";

  const { url }: { url: string } = $props();

  function onclick(event: MouseEvent) {
    event.preventDefault();
    attempt(call("open_link", url));
  }
</script>

<a
  class="clip"
  href={/^https?:/.test(url) ? url : undefined}
  title={url}
  draggable="false"
  {onclick}
>
  {url}
</a>

<style>
  a {
    font-weight: 500;
  }
</style>
