<!-- Ties the folder to an app that was first published from somewhere else. -->
<script lang="ts">
  import type { ProjectId } from "../bindings";
  import { call } from "../state/backend";
  import { feedback } from "../state/feedback.svelte";
  import { Task } from "../state/task.svelte";
  import Setting from "./Setting.svelte";

  const { project }: { project: ProjectId } = $props();

  let slug = $state("");
  const task = new Task();

  async function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    const question = {
      title: `Publish this folder to "${slug}"?`,
      body: "From the next press, this folder replaces what that app serves.",
      yes: "Join the app",
    };
    if (!(await feedback.confirm(question))) return;
    if (await task.run(call("link", project, slug))) {
      feedback.say(`Joined "${slug}"`);
      slug = "";
    }
  }
</script>

<form {onsubmit}>
  <Setting
    label="Join an app"
    control="joined-app"
    note="For an app that was first published from another folder or computer."
    problem={task.problem}
  >
    <input
      id="joined-app"
      class="input mono"
      placeholder="Its link name"
      spellcheck="false"
      required
      bind:value={slug}
    />
    <button class="button" disabled={task.busy}>Join…</button>
  </Setting>
</form>
