<script lang="ts">
  import { Task } from "../state/task.svelte";
  import Setting from "./Setting.svelte";

  interface Props {
    label: string;
    /** What it means to have it on. */
    meaning: string;
    on: boolean;
    fixed?: boolean;
    save: (on: boolean) => Promise<unknown>;
  }

  const { label, meaning, on, fixed, save }: Props = $props();

  const id = $props.id();
  const task = new Task();
</script>

<Setting {label} control={id} problem={task.problem}>
  <button
    {id}
    role="switch"
    aria-label={label}
    aria-checked={on}
    aria-describedby="{id}-meaning"
    disabled={fixed}
    onclick={() => task.run(save(!on))}
  ></button>
  <p id="{id}-meaning" class="soft">{meaning}</p>
  {#if fixed}<span class="tag">shiponce.toml</span>{/if}
</Setting>

<style>
  button {
    flex: none;
    width: 30px;
    height: 18px;
    border-radius: 9px;
    background: #8a8d98;
  }

  button::before {
    display: block;
    width: 14px;
    height: 14px;
    margin: 2px;
    border-radius: 50%;
    background: #fff;
    content: "";
    transition: translate 0.12s;
  }

  button[aria-checked="true"] {
    background: var(--accent);
  }

  button[aria-checked="true"]::before {
    translate: 12px;
  }

  button:disabled {
    opacity: 0.5;
  }
</style>
