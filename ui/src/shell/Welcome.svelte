<script lang="ts">
  import FolderOpen from "@lucide/svelte/icons/folder-open";

  import icon from "../../../icons/icon.svg";
  import { run } from "../state/actions";
</script>

<div class="welcome">
  <img src={icon} alt="" width="64" height="64" draggable="false" />
  <h1>Publish a folder</h1>
  <p class="soft">
    Choose a folder with a site or a Dockerfile, then press Publish. Shiponce finds out how to build
    it, and gives you a link.
  </p>
  <button class="button primary" onclick={() => run("add_project")}>
    <FolderOpen /> Choose a folder…
  </button>
  <p class="soft small">or drop one on this window</p>
</div>
<div class="row team soft small">
  Does your team have a server?
  <button class="button" onclick={() => run("log_in")}>Log in…</button>
</div>

<style>
  .welcome {
    display: grid;
    justify-items: center;
    gap: 8px;
    max-width: 380px;
    margin: auto;
    padding-top: 24px;
    text-wrap: balance;
    text-align: center;
  }

  h1 {
    margin-top: 10px;
    font-size: 20px;
    line-height: 28px;
    letter-spacing: -0.01em;
  }

  .primary {
    height: 34px;
    margin-top: 14px;
    padding: 0 14px;
  }

  .team {
    justify-content: center;
    padding: 20px;
  }
</style>
