<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import ChevronUp from "@lucide/svelte/icons/chevron-up";
  import CircleAlert from "@lucide/svelte/icons/circle-alert";
  import Clock from "@lucide/svelte/icons/clock";
  import CloudOff from "@lucide/svelte/icons/cloud-off";
  import Copy from "@lucide/svelte/icons/copy";
  import Download from "@lucide/svelte/icons/download";
  import { type Snippet, untrack } from "svelte";

  import type { ProjectView, ShownLog } from "../bindings";
  import { count, number } from "../format";
  import Blank from "../parts/Blank.svelte";
  import IconButton from "../parts/IconButton.svelte";
  import SearchField from "../parts/SearchField.svelte";
  import { call } from "../state/backend";
  import { attempt, copy, feedback } from "../state/feedback.svelte";
  import { takesFocus, view } from "../state/view.svelte";
  import Lines from "./Lines.svelte";
  import { Search } from "./reader.svelte";
  import { Selection } from "./selection.svelte";
  import Steps from "./Steps.svelte";

  const { project, log, source }: { project: ProjectView; log: ShownLog; source: Snippet } =
    $props();

  // The next build's log takes this one's place. The tools above it, and what was typed, stay.
  const deployment = $derived(log.deployment);
  const { search, selection } = $derived({
    search: new Search(deployment),
    selection: new Selection(() => attempt(copyLines())),
  });
  let lines = $state<Lines>();
  let typed = $state("");
  let place = $state(0);

  $effect(() => {
    const [query] = [typed, log.lines, search];
    untrack(() => search.update(query, () => goToMatch(0)));
  });

  function goToMatch(wanted: number) {
    const found = search.matches.lines;
    place = (wanted + found.length) % (found.length || 1);
    const line = found[place];
    if (line) lines?.reveal(line);
  }

  async function goToError() {
    const line = await call("first_error", deployment);
    if (line) lines?.reveal(line);
    else feedback.say("No line reports an error");
  }

  async function copyLines() {
    const [first, last] = selection.range ?? [1, log.lines];
    await copy(await call("log_text", deployment, first, last), count(last - first + 1, "line"));
  }

  async function save() {
    const isSaved = await call("save_log", deployment, `${project.slug}-${log.number}.log`);
    if (isSaved) feedback.say("Saved the log");
  }

  function onkeydown({ key, shiftKey }: KeyboardEvent) {
    if (key === "Enter") goToMatch(place + (shiftKey ? -1 : 1));
  }
</script>

<div class="row toolbar">
  {@render source()}
  <SearchField
    label="Search the log"
    maxlength={250}
    bind:value={typed}
    {onkeydown}
    {@attach takesFocus("log")}
  />
  <span class="soft small figures" aria-live="polite">
    {#if search.query}
      {search.matches.total
        ? `${number(place + 1)} of ${number(search.matches.total)}`
        : "No match"}
    {/if}
  </span>
  {#if search.matches.total > 0}
    <span class="row tools">
      <IconButton icon={ChevronUp} label="Previous match" onclick={() => goToMatch(place - 1)} />
      <IconButton icon={ChevronDown} label="Next match" onclick={() => goToMatch(place + 1)} />
    </span>
  {/if}
  <span class="row tools last">
    <IconButton icon={CircleAlert} label="First error" onclick={() => attempt(goToError())} />
    <IconButton
      icon={Clock}
      label="Timestamps"
      aria-pressed={view.times}
      onclick={() => (view.times = !view.times)}
    />
    <IconButton
      icon={Copy}
      label={selection.range ? "Copy the chosen lines" : "Copy the log"}
      onclick={() => attempt(copyLines())}
    />
    <IconButton icon={Download} label="Save the log" onclick={() => attempt(save())} />
  </span>
</div>
<Steps
  {log}
  isLatest={deployment === project.latest?.id}
  onchoose={(line) => lines?.reveal(line)}
/>
{#if log.lines === 0 && !log.complete && project.server.trouble}
  <Blank icon={CloudOff} title="This log is not on this computer yet">
    It is fetched when the server is back.
  </Blank>
{:else}
  {#key deployment}
    <Lines
      {deployment}
      {selection}
      lines={log.lines}
      query={search.query}
      times={view.times}
      bind:this={lines}
    />
  {/key}
{/if}

<style>
  .tools {
    gap: 2px;
  }

  .last {
    margin: 0 -6px 0 auto;
  }
</style>
