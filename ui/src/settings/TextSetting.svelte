<!-- A field that is saved when it is left, or with Enter. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  import { feedback } from "../state/feedback.svelte";
  import { Task } from "../state/task.svelte";
  import Setting from "./Setting.svelte";

  interface Props {
    label: string;
    value: string;
    placeholder?: string;
    /** Whether `shiponce.toml` sets it. */
    fixed?: boolean;
    /** It resolves to `false` if the person backs out. */
    save?: (typed: string) => Promise<unknown>;
    children?: Snippet;
  }

  const { label, value, placeholder, fixed, save, children }: Props = $props();

  const id = $props.id();
  const task = new Task();
  // Only a change of the value itself, and not of the project around it, replaces what is typed.
  const saved = $derived(value);
  let typed = $derived(saved);

  function undo() {
    typed = saved;
    task.problem = null;
  }

  async function commit() {
    if (typed.trim() === saved || (await save?.(typed.trim())) === false) undo();
    else feedback.say("Saved");
  }
</script>

<Setting {label} control={id} problem={task.problem}>
  <input
    {id}
    class="input mono"
    spellcheck="false"
    readonly={fixed}
    aria-invalid={task.problem !== null}
    {placeholder}
    bind:value={typed}
    onchange={() => task.run(commit())}
    onkeydown={({ key }) => key === "Escape" && undo()}
  />
  {#if fixed}<span class="tag">shiponce.toml</span>{:else}{@render children?.()}{/if}
</Setting>
