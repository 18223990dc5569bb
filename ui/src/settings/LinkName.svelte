<script lang="ts">
  import type { ProjectView } from "../bindings";
  import { call } from "../state/backend";
  import { feedback } from "../state/feedback.svelte";
  import { picture } from "../state/picture.svelte";
  import TextSetting from "./TextSetting.svelte";

  const { project }: { project: ProjectView } = $props();

  /** `shiponce.toml` names a new app. One that exists keeps its name until it is renamed. */
  const wish = $derived(project.has_app ? null : picture.survey?.findings?.plan.slug);

  async function save(slug: string) {
    const { id, url } = project;
    const question = {
      title: `Rename the link to "${slug}"?`,
      body: `${url} stops working, also for people who have saved it.`,
      yes: "Rename",
      destructive: true,
    };
    return (!url || (await feedback.confirm(question))) && call("rename", id, slug);
  }
</script>

<TextSetting label="Link name" value={wish ?? project.slug} fixed={Boolean(wish)} {save}>
  {#if !project.server.url}<span class="soft mono">.localhost</span>{/if}
</TextSetting>
