<!-- The lines around a failed build's error. -->
<script lang="ts">
  import type { DeploymentId, Row } from "../bindings";
  import LogRow from "../log/LogRow.svelte";
  import { call } from "../state/backend";
  import { picture } from "../state/picture.svelte";
  import { Latest } from "../state/task.svelte";

  const { deployment }: { deployment: DeploymentId } = $props();

  const excerpt = new Latest<Row[]>();
  const failed = $derived(deployment);
  const arrived = $derived(picture.log?.deployment === failed && picture.log.complete);

  $effect(() => {
    void arrived;
    void excerpt.load(call("failure_excerpt", failed));
  });
</script>

{#if excerpt.value?.length}
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls) -->
  <div class="excerpt selectable" role="group" aria-label="Lines around the error" tabindex="0">
    <div>
      {#each excerpt.value as row (row.number)}<LogRow {row} />{/each}
    </div>
  </div>
{/if}

<style>
  .excerpt {
    --number-width: 54px;
    padding: 6px 0;
    overflow-x: auto;
    background: var(--shelf);
    outline-offset: -2px;
  }

  .excerpt > div {
    width: max-content;
    min-width: 100%;
  }

  /* A short window has room for these lines or for a tab, but not for both. */
  @media (max-height: 600px) {
    .excerpt {
      display: none;
    }
  }
</style>
