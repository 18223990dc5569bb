<script lang="ts">
  import Link from "@lucide/svelte/icons/link-2";

  import type { ProjectId } from "../bindings";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import { call } from "../state/backend";
  import { Task } from "../state/task.svelte";

  const { project, suggestion }: { project: ProjectId; suggestion: string } = $props();

  let slug = $derived(suggestion);
  const task = new Task();

  function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    void task.run(call("rename", project, slug));
  }
</script>

<form {onsubmit}>
  <div class="strip">
    <Link />
    <label for="free-name">New link name</label>
    <input id="free-name" class="input grow" spellcheck="false" bind:value={slug} />
    <button class="button" disabled={task.busy}>Use this name</button>
  </div>
  <ProblemNote problem={task.problem} />
</form>

<style>
  form > :global(p) {
    padding: 0 12px 10px 40px;
  }
</style>
