<!-- What a press would send. -->
<script lang="ts">
  import CheckCheck from "@lucide/svelte/icons/check-check";
  import CloudOff from "@lucide/svelte/icons/cloud-off";
  import FolderX from "@lucide/svelte/icons/folder-x";
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";

  import type { ProjectView } from "../bindings";
  import { bytes, count, number } from "../format";
  import Blank from "../parts/Blank.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import { picture } from "../state/picture.svelte";
  import ChangeList from "./ChangeList.svelte";
  import FirstPublish from "./FirstPublish.svelte";
  import Private from "./Private.svelte";
  import Reasons from "./Reasons.svelte";

  const { project }: { project: ProjectView } = $props();

  const survey = $derived(picture.survey);
  const findings = $derived(survey?.findings);
  const counts = $derived(Object.entries(findings?.tally ?? {}).filter(([, files]) => files > 0));
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls) -->
<div class="page" role="group" aria-label="Changes" tabindex="0">
  {#if project.folder_missing}
    <Blank icon={FolderX} title="The folder is not there">Locate it to see what has changed.</Blank>
  {:else}
    {#if !project.live}<FirstPublish {project} />{/if}
    {#if survey?.problem}
      <Blank icon={TriangleAlert} title="This folder can't be published as it is">
        <ProblemNote problem={survey.problem} quiet />
      </Blank>
    {:else if !survey || !findings}
      <p class="soft">Reading the folder…</p>
    {:else}
      <Private {project} {findings} />
      {#if !findings.differs}
        <Blank icon={CheckCheck} title="No changes">
          What is live matches the folder: {count(findings.files, "file")}, {bytes(findings.bytes)}.
          {#if project.variables.length > 0}A changed variable applies from the next press.{/if}
        </Blank>
      {:else if !findings.tally}
        <Blank icon={CloudOff} title="The folder differs from what is live">
          The files can be listed once the server can be asked. You can publish meanwhile.
        </Blank>
      {:else if counts.length === 0}
        <Blank icon={CheckCheck} title={project.live ? "Only the recipe changed" : "No files yet"}>
          {project.live ? "The next press builds with the new one." : "The folder is empty."}
        </Blank>
      {:else}
        <ChangeList project={project.id} revision={survey.revision}>
          <h2>{counts.map(([kind, files]) => `${number(files)} ${kind}`).join(", ")}</h2>
          <span class="soft clip">{bytes(findings.upload_bytes)} to upload</span>
        </ChangeList>
      {/if}
      <Reasons leftOut={findings.left_out} />
    {/if}
  {/if}
</div>

<style>
  .page {
    outline-offset: -2px;
  }
</style>
