<script lang="ts">
  import type { ProjectView } from "../bindings";
  import { call } from "../state/backend";
  import Section from "./Section.svelte";
  import Switch from "./Switch.svelte";

  const { project }: { project: ProjectView } = $props();
</script>

<Section title="Agents">
  <Switch
    label="Previews only"
    meaning="Agents may make previews, and can't change what is live"
    on={project.settings.agents_preview_only}
    save={(on) =>
      call("save_settings", project.id, { ...project.settings, agents_preview_only: on })}
  />
</Section>
