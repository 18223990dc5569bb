<script lang="ts">
  import Dialog from "../parts/Dialog.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import { call } from "../state/backend";
  import { feedback } from "../state/feedback.svelte";
  import { Task } from "../state/task.svelte";
  import { view } from "../state/view.svelte";

  let { address }: { address: string } = $props();

  let token = $state("");
  const task = new Task();
  const close = () => (view.login = null);

  async function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    if (await task.run(call("log_in", address, token))) {
      feedback.say("Logged in");
      close();
    }
  }
</script>

<Dialog title="Log in to a server" onclose={close}>
  <p class="soft">
    New projects will publish there. Those that have published already stay where they are.
  </p>
  <form {onsubmit}>
    <label>
      Server address
      <input
        class="input"
        placeholder="https://publish.example.com"
        spellcheck="false"
        required
        bind:value={address}
      />
    </label>
    <label>
      Token
      <input class="input" type="password" autocomplete="off" required bind:value={token} />
    </label>
    <p class="soft small">
      It is kept in the system's keychain or, with none, in a file that only you can read.
    </p>
    <ProblemNote problem={task.problem} />
    <div class="choices">
      <button class="button" type="button" onclick={close}>Cancel</button>
      <button class="button primary" disabled={task.busy}>Log in</button>
    </div>
  </form>
</Dialog>

<style>
  form,
  label {
    display: grid;
    gap: 6px;
  }

  label {
    margin-top: 6px;
    font-weight: 500;
  }

  input {
    font-weight: 400;
  }
</style>
