<script lang="ts">
  import Pencil from "@lucide/svelte/icons/pencil";
  import Trash from "@lucide/svelte/icons/trash-2";

  import type { ProjectView, Variable } from "../bindings";
  import { ago, count } from "../format";
  import IconButton from "../parts/IconButton.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import { call } from "../state/backend";
  import { afterAsking, feedback } from "../state/feedback.svelte";
  import { Task } from "../state/task.svelte";
  import Section from "./Section.svelte";

  const { project }: { project: ProjectView } = $props();

  const blank = { name: "", value: "", previews: false };
  let draft = $state({ ...blank });
  let valueField: HTMLInputElement;
  const task = new Task();
  const exists = $derived(project.variables.some(({ name }) => name === draft.name.trim()));

  async function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    const { name, value, previews } = draft;
    if (!(await task.run(call("set_variable", project.id, name, value, previews)))) return;
    draft = { ...blank };
    feedback.say("Saved. It applies from the next press");
  }

  /** A field of one line would turn a pasted key's line breaks into spaces. */
  function onpaste(event: ClipboardEvent) {
    const text = event.clipboardData?.getData("text") ?? "";
    if (!text.trim().includes("\n")) return;
    event.preventDefault();
    draft.value = text;
  }

  function edit({ name, previews }: Variable) {
    draft = { name, value: "", previews };
    valueField.focus();
  }

  function remove({ name }: Variable) {
    const body = "Its value can't be brought back. What is live keeps it until the next press.";
    const { id } = project;
    const question = { title: `Remove ${name}?`, body, yes: "Remove", destructive: true };
    afterAsking(question, () => call("unset_variable", id, name));
  }

  async function importFile() {
    const names = await call("import_variables", project.id, false);
    if (names.length > 0) feedback.say(`Imported ${count(names.length, "variable")}`);
  }
</script>

<Section title="Variables" note="For the build and the running app. Values can't be read back.">
  {#each project.variables as variable (variable.name)}
    <div class="strip">
      <code class="clip" title={variable.name}>{variable.name}</code>
      {#if variable.previews}<span class="tag">Previews too</span>{/if}
      <span class="soft small figures when">Set {ago(variable.changed_at)}</span>
      <IconButton icon={Pencil} label="Replace {variable.name}" onclick={() => edit(variable)} />
      <IconButton icon={Trash} label="Remove {variable.name}" onclick={() => remove(variable)} />
    </div>
  {/each}
  <form {onsubmit}>
    <div class="row">
      <input
        class="input mono"
        aria-label="Variable name"
        placeholder="NAME"
        spellcheck="false"
        required
        bind:value={draft.name}
      />
      <input
        class="input mono"
        type="password"
        aria-label="Variable value"
        placeholder="Value"
        autocomplete="off"
        bind:this={valueField}
        bind:value={draft.value}
        {onpaste}
      />
      <button class="button" disabled={task.busy}>{exists ? "Replace" : "Add"}</button>
    </div>
    <div class="row">
      <label class="row grow soft">
        <input type="checkbox" bind:checked={draft.previews} /> Give it to previews too
      </label>
      <button class="button" type="button" onclick={() => task.run(importFile())}>
        Import a .env file…
      </button>
    </div>
    <ProblemNote problem={task.problem} />
  </form>
</Section>

<style>
  .strip {
    gap: 2px;
  }

  .tag {
    margin-left: 8px;
  }

  .when {
    margin: 0 8px 0 auto;
    padding-left: 8px;
  }

  form {
    display: grid;
    gap: 8px;
    padding: 10px 14px;
  }

  [type="checkbox"] {
    width: 13px;
    height: 13px;
    accent-color: var(--accent);
  }

  /* WebKitGTK fills an empty box with white, which in the dark theme reads as ticked. */
  [type="checkbox"]:not(:checked) {
    border: 1px solid var(--ink-soft);
    border-radius: 3px;
    appearance: none;
  }
</style>
