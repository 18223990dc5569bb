<script lang="ts">
  import { tick } from "svelte";

  import type { Mark } from "../bindings";
  import { matches } from "../format";
  import Dialog from "../parts/Dialog.svelte";
  import { inSight, placeAfterKey } from "../parts/keys";
  import StateMark from "../parts/StateMark.svelte";
  import { applies, run, shortcut } from "../state/actions";
  import { boot, call } from "../state/backend";
  import { attempt } from "../state/feedback.svelte";
  import { picture } from "../state/picture.svelte";
  import { view } from "../state/view.svelte";

  interface Choice {
    key: string;
    title: string;
    note: string;
    mark?: Mark;
    act: () => void;
  }

  let query = $state("");
  let place = $state(0);

  const commands: Choice[] = $derived(
    boot.menu
      .filter(({ verb }) => verb !== "palette" && applies(verb))
      .map(({ verb, title }) => ({ key: verb, title, note: shortcut(verb), act: () => run(verb) })),
  );
  const projects: Choice[] = $derived(
    picture.overview.projects.map(({ id, name, mark }) => {
      const act = () => attempt(call("show_project", id));
      return { key: id, title: name, note: "Project", mark, act };
    }),
  );
  const choices = $derived([...commands, ...projects].filter(({ title }) => matches(title, query)));

  async function choose({ act }: Choice) {
    view.palette = false;
    await tick();
    act();
  }

  function onkeydown(event: KeyboardEvent) {
    const next = placeAfterKey(event, place, choices.length);
    const chosen = choices[place];
    if (next >= 0) place = next;
    if (event.key === "Enter" && !event.isComposing && chosen) {
      event.preventDefault();
      void choose(chosen);
    }
  }
</script>

<Dialog title="Commands" bare onclose={() => (view.palette = false)}>
  <input
    role="combobox"
    aria-label="Command or project"
    aria-controls="choices"
    aria-expanded={choices.length > 0}
    aria-activedescendant={choices[place] && `choice-${place}`}
    placeholder="Type a command or a project…"
    spellcheck="false"
    bind:value={query}
    oninput={() => (place = 0)}
    {onkeydown}
  />
  <ul id="choices" role="listbox" aria-label="Commands and projects" hidden={choices.length === 0}>
    {#each choices as choice, index (choice.key)}
      <!-- svelte-ignore a11y_click_events_have_key_events (the field takes the keys) -->
      <li
        class="row"
        id="choice-{index}"
        role="option"
        aria-selected={index === place}
        onpointermove={() => (place = index)}
        onclick={() => choose(choice)}
        {@attach index === place && inSight}
      >
        {#if choice.mark}<StateMark mark={choice.mark} />{/if}
        <span class="grow clip">{choice.title}</span>
        <kbd>{choice.note}</kbd>
      </li>
    {/each}
  </ul>
  {#if choices.length === 0}<p class="soft">Nothing matches.</p>{/if}
</Dialog>

<style>
  input {
    width: 100%;
    height: 48px;
    padding: 0 16px;
    border: 0;
    border-bottom: 1px solid var(--line);
    outline: none;
    background: none;
    font-size: 14px;
  }

  ul {
    max-height: min(348px, 60vh);
    padding: 6px;
    overflow-y: auto;
    scroll-padding: 6px;
  }

  li {
    height: 32px;
    padding: 0 10px;
    border-radius: 6px;
  }

  li[aria-selected="true"] {
    background: var(--chosen);
  }

  p {
    padding: 12px 16px;
  }
</style>
