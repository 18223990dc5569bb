<script lang="ts">
  import type { Plan, ProjectView, Settings } from "../bindings";
  import { call } from "../state/backend";
  import { attempt } from "../state/feedback.svelte";
  import { picture } from "../state/picture.svelte";
  import Setting from "./Setting.svelte";
  import Switch from "./Switch.svelte";
  import TextSetting from "./TextSetting.svelte";

  /** `brief` leaves out what a first publish seldom needs. */
  const { project, brief = false }: { project: ProjectView; brief?: boolean } = $props();

  const { recipe, fixed } = $derived(picture.survey?.findings?.plan ?? ({} as Partial<Plan>));
  const settings = $derived(project.settings);
  const builds = $derived(Boolean(recipe?.build));

  const save = (change: Partial<Settings>) =>
    call("save_settings", project.id, { ...settings, ...change });
</script>

{#snippet reset(name: "build_command" | "output")}
  {#if settings[name] !== null}
    <button class="button quiet" onclick={() => attempt(save({ [name]: null }))}>Detect</button>
  {/if}
{/snippet}

{#if recipe?.container}
  {const { dockerfile, port, volumes } = $derived(recipe.container)}
  <Setting label="Dockerfile"><code>{dockerfile}</code></Setting>
  <Setting label="Port"><p>{port ?? "The one that the image exposes, or else 8080"}</p></Setting>
  {#if volumes.length > 0}<Setting label="Volumes"><code>{volumes.join(", ")}</code></Setting>{/if}
{:else}
  <TextSetting
    label="Build command"
    value={(fixed?.build_command ? null : settings.build_command) ?? recipe?.build?.command ?? ""}
    placeholder="Nothing to build"
    fixed={fixed?.build_command}
    save={(build_command) => save({ build_command })}
  >
    {@render reset("build_command")}
  </TextSetting>
  <TextSetting
    label="Folder to serve"
    value={(fixed?.output ? null : settings.output) ?? recipe?.output ?? ""}
    placeholder={builds && recipe?.output === null ? "What the build writes" : "The whole folder"}
    fixed={fixed?.output}
    save={(output) => save({ output: output || null })}
  >
    {@render reset("output")}
  </TextSetting>
  {#if !brief || recipe?.spa || settings.spa !== null}
    <Switch
      label="Single-page app"
      meaning="A page that does not exist is answered with index.html"
      on={(fixed?.spa ? null : settings.spa) ?? recipe?.spa ?? false}
      fixed={fixed?.spa}
      save={(spa) => save({ spa })}
    />
  {/if}
{/if}
{#if recipe?.release}
  <TextSetting label="Release command" value={recipe.release.command} fixed />
{/if}
