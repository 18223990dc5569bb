<script lang="ts">
  import type { ProjectView, ServerView } from "../bindings";
  import { serverName } from "../format";
  import { call } from "../state/backend";
  import { afterAsking } from "../state/feedback.svelte";
  import { picture } from "../state/picture.svelte";
  import { view } from "../state/view.svelte";
  import Join from "./Join.svelte";
  import Section from "./Section.svelte";

  const { project }: { project: ProjectView } = $props();

  /** The project's own server is listed even after a logout. */
  const servers = $derived([
    project.server,
    ...picture.overview.servers.filter(({ url }) => url !== project.server.url),
  ]);

  function move(server: ServerView) {
    const { id } = project;
    const question = {
      title: `Move to ${server.url ? serverName(server) : "this computer"}?`,
      body: "The next press publishes there, under a new link. The site, its history and its variables stay on the present server.",
      yes: "Move",
    };
    afterAsking(question, () => call("move_project", id, server.url));
  }

  function logOut(url: string) {
    const question = {
      title: `Log out of ${serverName({ url })}?`,
      body: "Its token is removed from this computer. Its sites stay up, and presses wait for a login.",
      yes: "Forget the token",
      destructive: true,
    };
    afterAsking(question, () => call("log_out", url));
  }

  function needsLogin({ url, trouble }: ServerView): boolean {
    const isKnown = picture.overview.servers.some((known) => known.url === url);
    return !isKnown || trouble?.code === "unauthorized";
  }

  function condition(server: ServerView): string {
    if (needsLogin(server)) return "Needs a login";
    if (server.trouble) return "Can't be reached";
    return server.url ? "" : "Links open only here";
  }
</script>

<Section title="Server">
  {#each servers as server (server.url)}
    {const { url } = $derived(server)}
    <div class="strip" role="group" aria-label={serverName(server)}>
      <span class="clip name" title={url}>{serverName(server)}</span>
      {#if url === project.server.url}<span class="tag">This project</span>{/if}
      <span class="grow clip soft small">{condition(server)}</span>
      {#if url && needsLogin(server)}
        <button class="button" onclick={() => (view.login = url)}>Log in…</button>
      {:else if url}
        <button class="button quiet" onclick={() => logOut(url)}>Log out</button>
      {/if}
      {#if url !== project.server.url}
        <button class="button" onclick={() => move(server)}>Move here…</button>
      {/if}
    </div>
  {/each}
  <div class="strip">
    <span class="grow soft">Publish where other people can reach it</span>
    <button class="button" onclick={() => (view.login = "")}>Log in to a server…</button>
  </div>
  <Join project={project.id} />
</Section>

<style>
  .strip {
    min-height: 44px;
    padding-right: 14px;
  }

  .name {
    font-weight: 500;
  }
</style>
