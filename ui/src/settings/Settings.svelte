<script lang="ts">
  import type { ProjectView } from "../bindings";
  import { picture } from "../state/picture.svelte";
  import Agents from "./Agents.svelte";
  import Domains from "./Domains.svelte";
  import LinkName from "./LinkName.svelte";
  import Recipe from "./Recipe.svelte";
  import Removal from "./Removal.svelte";
  import Section from "./Section.svelte";
  import Server from "./Server.svelte";
  import Variables from "./Variables.svelte";

  const { project }: { project: ProjectView } = $props();
  const recipe = $derived(picture.survey?.findings?.plan.recipe);
</script>

<div class="page">
  <Section title="Link">
    <LinkName {project} />
    <!-- No other computer can reach the local server. -->
    {#if project.server.url && project.has_app}{#key project.server.url}<Domains
          project={project.id}
        />{/key}{/if}
  </Section>
  <Section title="Recipe" note={recipe && `Detected: ${recipe.name}`}><Recipe {project} /></Section>
  <Variables {project} />
  <Server {project} />
  <Agents {project} />
  <Removal {project} />
</div>

<style>
  .page {
    gap: 28px;
  }
</style>
