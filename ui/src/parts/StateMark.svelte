<!-- A state as a small sign. Each has a shape of its own, so none depends on colour. -->
<script lang="ts">
  import type { Mark } from "../bindings";
  import { boot } from "../state/backend";

  const { mark }: { mark: Mark | "stopped" | "ready" } = $props();

  const strokes: Record<typeof mark, string> = {
    unpublished: "",
    publishing: "M8 1.75A6.25 6.25 0 0 1 14.25 8",
    queued: "M8 4.8V8l2.1 1.4",
    held: "M8 4.8v3.7M8 11.1v.1",
    missing: "M3.7 12.3l8.6-8.6",
    failed: "M5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4",
    stopped: "M5.4 8h5.2",
    changed: "M8 11V5.2M5.6 7.4L8 5l2.4 2.4",
    ready: "M5.3 8.2l1.9 1.9 3.5-4",
    live: "M5.3 8.2l1.9 1.9 3.5-4",
  };
</script>

<svg
  class={[mark, { still: boot.still }]}
  viewBox="0 0 16 16"
  width="16"
  height="16"
  aria-hidden="true"
>
  <circle cx="8" cy="8" r="6.25" />
  <path d={strokes[mark]} />
</svg>

<style>
  svg {
    color: var(--ink-soft);
    fill: none;
    stroke: currentColor;
    stroke-width: 1.5;
    stroke-linecap: round;
    stroke-linejoin: round;
  }

  .unpublished circle {
    stroke-dasharray: 1.4 3.5;
  }

  .publishing,
  .changed {
    color: var(--blue);
  }

  /* It turns in steps: a smooth turn would repaint the window sixty times a second. */
  .publishing:not(.still) {
    animation: turn 1s steps(8) infinite;
  }

  .publishing circle {
    opacity: 0.25;
  }

  .queued,
  .held,
  .missing {
    color: var(--yellow);
  }

  .failed {
    color: var(--red);
  }

  .live {
    color: var(--green);
  }

  :is(.live, .failed, .held) circle {
    fill: currentColor;
  }

  :is(.live, .failed, .held) path {
    stroke: var(--raised);
  }

  @keyframes turn {
    to {
      transform: rotate(1turn);
    }
  }
</style>
