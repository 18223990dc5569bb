<script lang="ts">
  import Copy from "@lucide/svelte/icons/copy";
  import Trash from "@lucide/svelte/icons/trash-2";
  import { onMount } from "svelte";

  import type { Domain, ProjectId } from "../bindings";
  import IconButton from "../parts/IconButton.svelte";
  import Link from "../parts/Link.svelte";
  import ProblemNote from "../parts/ProblemNote.svelte";
  import StateMark from "../parts/StateMark.svelte";
  import Words from "../parts/Words.svelte";
  import { call } from "../state/backend";
  import { afterAsking, attempt, copy } from "../state/feedback.svelte";
  import { Latest, Task } from "../state/task.svelte";
  import Setting from "./Setting.svelte";

  const { project }: { project: ProjectId } = $props();

  const domains = new Latest<Domain[]>();
  const adding = new Task();
  let typed = $state("");

  /** The server looks at DNS each time that it is asked. */
  const check = () => domains.load(call("domains", project));
  onMount(check);

  async function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    if (await adding.run(call("add_domain", project, typed).then(check))) typed = "";
  }

  function remove({ name, url }: Domain) {
    const body = `${url} stops leading to this site.`;
    const question = { title: `Remove ${name}?`, body, yes: "Remove", destructive: true };
    afterAsking(question, () => call("remove_domain", project, name).then(check));
  }
</script>

{#each domains.value ?? [] as domain (domain.name)}
  {const isReady = $derived(domain.dns === "ready")}
  <div role="group" aria-label={domain.name}>
    <div class="strip">
      <StateMark mark={isReady ? "live" : "queued"} />
      <div class="row grow"><Link url={domain.url} /></div>
      {#if !isReady}<button class="button" onclick={check}>Check again</button>{/if}
      <IconButton icon={Trash} label="Remove {domain.name}" onclick={() => remove(domain)} />
    </div>
    {#if !isReady}
      <div class="advice">
        <p class="soft selectable"><Words text={domain.advice} /></p>
        {#each domain.records as { kind, name, value }, index (index)}
          <div class="card row record">
            <span class="tag">{kind}</span>
            <code class="clip" title={name}>{name}</code>
            <span class="soft">to</span>
            <code class="clip grow" title={value}>{value}</code>
            <IconButton
              icon={Copy}
              label="Copy {value}"
              onclick={() => attempt(copy(value, "the record's value"))}
            />
          </div>
        {/each}
      </div>
    {/if}
  </div>
{/each}
<form {onsubmit}>
  <Setting label="Custom domain" control="new-domain" problem={adding.problem}>
    <input
      id="new-domain"
      class="input mono"
      placeholder="www.example.com"
      spellcheck="false"
      required
      bind:value={typed}
    />
    <button class="button" disabled={adding.busy}>Add domain</button>
  </Setting>
</form>
{#if domains.problem}<div class="strip"><ProblemNote problem={domains.problem} quiet /></div>{/if}

<style>
  .advice {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
    padding: 0 14px 12px 40px;
  }

  .record {
    padding: 2px 2px 2px 8px;
    background: var(--shelf);
  }
</style>
