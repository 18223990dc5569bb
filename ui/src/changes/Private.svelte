<!-- Files that look private, and variables that would not go along. -->
<script lang="ts">
  import Eye from "@lucide/svelte/icons/eye";
  import EyeOff from "@lucide/svelte/icons/eye-off";
  import KeyRound from "@lucide/svelte/icons/key-round";

  import type { Findings, ProjectView } from "../bindings";
  import { count, number } from "../format";
  import { call } from "../state/backend";
  import { attempt, feedback } from "../state/feedback.svelte";

  const { project, findings }: { project: ProjectView; findings: Findings } = $props();

  const unset = $derived(
    findings.plan.private_variables.filter((name) =>
      project.variables.every((variable) => variable.name !== name),
    ),
  );

  async function importThem() {
    const names = await call("import_variables", project.id, true);
    feedback.say(`Imported ${count(names.length, "variable")}`);
  }
</script>

{#snippet names(first: string[], total: number)}
  <code>{first.join(", ")}</code>
  {#if total > first.length}<span class="soft">and {number(total - first.length)} more</span>{/if}
{/snippet}

{#if findings.private.total + findings.kept_back.total + unset.length > 0}
  <div class="card ruled">
    {#if findings.kept_back.total > 0}
      <div class="strip" role="group" aria-label="Kept back">
        <EyeOff />
        <div class="grow">
          <p>{@render names(findings.kept_back.first, findings.kept_back.total)}</p>
          <p class="soft">
            What looks private is not published. To publish it, add a line such as
            <code>!{findings.kept_back.first[0]}</code> to <code>.shiponceignore</code>.
          </p>
        </div>
      </div>
    {/if}
    {#if findings.private.total > 0}
      <div class="strip">
        <Eye />
        <div class="grow">
          <p>{@render names(findings.private.first, findings.private.total)}</p>
          <p class="soft">
            To keep a file back, move it out of the folder, or name it in
            <code>.shiponceignore</code>.
          </p>
        </div>
      </div>
    {/if}
    {#if unset.length > 0}
      <div class="strip">
        <KeyRound />
        <div class="grow">
          <p>{@render names(unset.slice(0, 8), unset.length)}</p>
          <p class="soft">
            Private variables in <code>.env</code> files stay here. Import them if the build or the app
            needs them.
          </p>
        </div>
        <button class="button" onclick={() => attempt(importThem())}>Import</button>
      </div>
    {/if}
  </div>
{/if}

<style>
  .strip {
    padding-block: 10px;
  }
</style>
