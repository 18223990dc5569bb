<script lang="ts">
  import Project from "./project/Project.svelte";
  import Confirm from "./shell/Confirm.svelte";
  import Login from "./shell/Login.svelte";
  import Notices from "./shell/Notices.svelte";
  import Palette from "./shell/Palette.svelte";
  import Sidebar from "./shell/Sidebar.svelte";
  import Toasts from "./shell/Toasts.svelte";
  import Welcome from "./shell/Welcome.svelte";
  import { onShortcut } from "./state/actions";
  import { feedback } from "./state/feedback.svelte";
  import { picture } from "./state/picture.svelte";
  import { view } from "./state/view.svelte";

  /** The web view's own menu offers Back and Reload. It is kept only where there is text to edit. */
  function oncontextmenu(event: MouseEvent) {
    const onText = event.target instanceof HTMLInputElement || !getSelection()?.isCollapsed;
    if (!onText) event.preventDefault();
  }
</script>

<svelte:window onkeydown={onShortcut} {oncontextmenu} />
<svelte:head>
  <title>{picture.project ? `${picture.project.name} – Shiponce` : "Shiponce"}</title>
</svelte:head>

<div class="window">
  {#if picture.project}<Sidebar shown={picture.project.id} />{/if}
  <main>
    <Notices />
    {#if picture.project}
      {#key picture.project.id}<Project project={picture.project} />{/key}
    {:else}
      <Welcome />
    {/if}
    <Toasts />
  </main>
</div>

{#if picture.dragging}<div class="drop">Drop a folder to add it as a project</div>{/if}
{#if view.palette}<Palette />{/if}
{#if view.login !== null}<Login address={view.login} />{/if}
{#if feedback.question}<Confirm {...feedback.question} />{/if}

<style>
  .window {
    display: flex;
    height: 100%;
  }

  main {
    position: relative;
    display: flex;
    flex: 1;
    flex-direction: column;
    min-width: 0;
    /* Stretched instead, WebKit would lay it out twice and repaint all of it for any change. */
    height: 100%;
  }

  .drop {
    position: fixed;
    inset: 10px;
    z-index: 5;
    display: grid;
    place-items: center;
    border: 1.5px dashed var(--blue);
    border-radius: 12px;
    outline: 12px solid var(--canvas);
    background: var(--blue-tint);
    color: var(--blue);
    font-size: 15px;
    font-weight: 500;
  }
</style>
