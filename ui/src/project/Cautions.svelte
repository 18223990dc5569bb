<!-- What the person should know before pressing. None of it is a failure. -->
<script lang="ts">
  import CloudOff from "@lucide/svelte/icons/cloud-off";
  import Eye from "@lucide/svelte/icons/eye";
  import FolderX from "@lucide/svelte/icons/folder-x";

  import type { ProjectView } from "../bindings";
  import { ago, count, serverName } from "../format";
  import { call } from "../state/backend";
  import { attempt } from "../state/feedback.svelte";
  import { picture } from "../state/picture.svelte";
  import { view } from "../state/view.svelte";

  const { project }: { project: ProjectView } = $props();

  const trouble = $derived(project.server.trouble);
  const needsLogin = $derived(trouble?.code === "unauthorized");
  /** A queued or held press has said so already. */
  const isTold = $derived("press" in project.state);
  const exposed = $derived(picture.survey?.current ? picture.survey.findings?.private : null);
</script>

{#if project.folder_missing}
  <div class="strip caution">
    <FolderX />
    <p class="grow">The folder has been moved or deleted. What is live stays up.</p>
    <button class="button" onclick={() => attempt(call("locate", project.id))}>Locate…</button>
  </div>
{/if}
{#if exposed && exposed.total > 0}
  <div class="strip caution">
    <Eye />
    <p class="grow">
      <code>{exposed.first[0]}</code>
      {exposed.total > 1 ? `and ${count(exposed.total - 1, "more file")} look` : "looks"} private, and
      the next press takes {exposed.total > 1 ? "them" : "it"} along.
    </p>
    {#if view.tab !== "changes"}
      <button class="button" onclick={() => view.show("changes")}>Review</button>
    {/if}
  </div>
{/if}
{#if trouble && !isTold}
  <div class="strip">
    <CloudOff />
    <p class="grow soft" title={trouble.message}>
      {project.server.url ? serverName(project.server) : "The local server"}
      {needsLogin ? "asks for a login." : "can't be reached."}
      {#if project.synced_at}
        What you see is from {ago(project.synced_at)}.
      {:else}
        A press is saved until it can be sent.
      {/if}
    </p>
    {#if needsLogin}
      <button class="button" onclick={() => (view.login = project.server.url ?? "")}>
        Log in…
      </button>
    {/if}
  </div>
{/if}
