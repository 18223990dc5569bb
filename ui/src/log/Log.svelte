<script lang="ts">
  import ScrollText from "@lucide/svelte/icons/scroll-text";

  import type { ProjectView } from "../bindings";
  import Blank from "../parts/Blank.svelte";
  import { picture } from "../state/picture.svelte";
  import AppLog from "./AppLog.svelte";
  import BuildLog from "./BuildLog.svelte";

  const { project }: { project: ProjectView } = $props();

  const hasApp = $derived(Boolean(project.live && picture.survey?.findings?.plan.recipe.container));
  const shown = $derived(picture.log?.deployment);
  /** The deployment that was shown when the app's output was chosen. Another one brings its log back. */
  let leftAt = $state<string>();
  const showsApp = $derived(hasApp && leftAt === shown);
</script>

{#snippet source()}
  {#if hasApp}
    <div class="row" role="group" aria-label="Which log">
      <button class="button quiet" aria-pressed={!showsApp} onclick={() => (leftAt = undefined)}>
        Build
      </button>
      <button class="button quiet" aria-pressed={showsApp} onclick={() => (leftAt = shown)}>
        App
      </button>
    </div>
  {/if}
{/snippet}

{#if showsApp}
  <AppLog project={project.id} {source} />
{:else if picture.log}
  <BuildLog {project} log={picture.log} {source} />
{:else}
  <Blank icon={ScrollText} title="No log yet">
    A build's output appears here as it is printed.
  </Blank>
{/if}

<style>
  .row {
    gap: 2px;
  }
</style>
