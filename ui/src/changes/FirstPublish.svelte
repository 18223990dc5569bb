<!-- The choices that were made for the person, shown before they take effect. -->
<script lang="ts">
  import type { ProjectView } from "../bindings";
  import { reach, serverName } from "../format";
  import LinkName from "../settings/LinkName.svelte";
  import Recipe from "../settings/Recipe.svelte";
  import Section from "../settings/Section.svelte";
  import Setting from "../settings/Setting.svelte";
  import { picture } from "../state/picture.svelte";

  const { project }: { project: ProjectView } = $props();
  const recipe = $derived(picture.survey?.findings?.plan.recipe);
  const audience = $derived(
    recipe?.release
      ? "Whoever can reach the host of your release command"
      : reach(project.server.url ?? "http://localhost"),
  );
</script>

<Section title="Before the first press" note={recipe && `Detected: ${recipe.name}`}>
  <LinkName {project} />
  <Recipe {project} brief />
  <Setting label="Who can reach it">
    <p>
      {audience}{#if project.server.url}<span class="soft">
          &nbsp;· {serverName(project.server)}
        </span>{/if}
    </p>
  </Setting>
</Section>
