<!-- A message, with what it quotes in backticks set as code. -->
<script lang="ts">
  import { sentence } from "../format";

  const { text }: { text: string } = $props();
</script>

{#each sentence(text).split(/`([^`]+)`/) as part, index (index)}
  {#if index % 2}<code>{part}</code>{:else}{part}{/if}
{/each}
