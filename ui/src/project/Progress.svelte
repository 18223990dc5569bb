<!-- What moves with time. It is outside the status, which a screen reader reads at each change. -->
<script lang="ts">
  import type { ProjectView } from "../bindings";
  import { actor, ago, bytes, deed, duration, elapsed } from "../format";
  import { nowToTheSecond } from "../state/clock";
  import { picture } from "../state/picture.svelte";

  const { project }: { project: ProjectView } = $props();

  const QUIET_MS = 10_000;
  /** An estimate never fills the bar. */
  const MOST_ESTIMATED = 0.95;

  const { words, share } = $derived.by((): { words?: string; share?: number } => {
    const { state, latest, live, usual_ms: usual } = project;
    if (state.kind === "sending" && state.upload) {
      const { sent_bytes: sent, total_bytes: total } = state.upload;
      return { words: `Sent ${bytes(sent)} of ${bytes(total)}`, share: sent / (total || 1) };
    }
    if (state.kind === "sending") return { words: "Getting it ready…" };
    if (state.kind === "unpublished" && !latest) return { words: "Press Publish to get a link." };
    if (state.kind === "live" && live && !state.unchanged) {
      const when = ago(live.ended_at ?? live.started_at);
      return { words: `${deed(live)} #${live.number} · ${when} · ${actor(live.started_by)}` };
    }
    if (state.kind === "held" && state.hold.kind === "live_changed") {
      return { words: `That was ${ago(state.hold.at)}.` };
    }
    if (state.kind === "queued") {
      const wait = state.retry_at - nowToTheSecond();
      return { words: wait > 0 ? `Next try in ${elapsed(wait + 999)}` : "Trying now…" };
    }
    if (state.kind !== "publishing" || !latest) return {};
    const spent = nowToTheSecond() - latest.started_at;
    const heard = picture.log?.deployment === latest.id ? picture.log.heard_at : null;
    const quiet = heard ? nowToTheSecond() - heard : 0;
    const parts = [
      `Running for ${elapsed(spent)}`,
      usual && `usually ${duration(usual)}`,
      quiet > QUIET_MS && `no output for ${elapsed(quiet)}`,
    ];
    const share = usual ? Math.min(Math.max(spent / usual, 0), MOST_ESTIMATED) : undefined;
    return { words: parts.filter(Boolean).join(" · "), share };
  });
</script>

{#if words}<span class="soft">{words}</span>{/if}
{#if share !== undefined}
  <div
    role="progressbar"
    aria-label="Progress"
    aria-valuenow={Math.round(share * 100)}
    aria-valuetext={words}
    style:width="{share * 100}%"
  ></div>
{/if}

<style>
  span {
    display: inline-block;
    overflow-wrap: anywhere;
  }

  div {
    position: absolute;
    bottom: 0;
    left: 0;
    height: 2px;
    background: var(--accent);
  }
</style>
