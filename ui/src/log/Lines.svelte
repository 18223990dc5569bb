<!-- A log of any length, of which only the lines in sight are drawn. -->
<script lang="ts">
  import ArrowDown from "@lucide/svelte/icons/arrow-down";
  import { untrack } from "svelte";

  import type { DeploymentId } from "../bindings";
  import LogRow from "./LogRow.svelte";
  import { Rows } from "./reader.svelte";
  import type { Selection } from "./selection.svelte";
  import { LINE_PX, rescale, trackHeight } from "./track";

  interface Props {
    deployment: DeploymentId;
    lines: number;
    query: string;
    times: boolean;
    selection: Selection;
  }

  const { deployment, lines, query, times, selection }: Props = $props();

  /** A log of up to this many lines is drawn whole, for screen readers. */
  const SHORT_LINES = 400;
  const SPARE_LINES = 40;
  const PADDING_PX = 8;
  const REST_MS = 200;

  const rows = new Rows(untrack(() => deployment));
  let scroller: HTMLElement;
  let height = $state(0);
  /** The top of the view in the log at its full height, or nothing while the tail is followed. */
  let chosenTop = $state<number | null>(null);
  /** The top of the view on the track. */
  let scrolled = $state(0);
  let resting = 0;

  const logRange = $derived(Math.max(lines * LINE_PX + 2 * PADDING_PX - height, 0));
  const trackRange = $derived(Math.max(trackHeight(lines) + 2 * PADDING_PX - height, 0));
  const top = $derived(Math.min(chosenTop ?? logRange, logRange));
  /** At the tail of a fast log every row is new in every frame, so few are spared there. */
  const spare = $derived(lines <= SHORT_LINES ? lines : chosenTop === null ? 2 : SPARE_LINES);
  const first = $derived(Math.max(Math.floor(top / LINE_PX) - spare, 1));
  const last = $derived(Math.min(Math.ceil((top + height) / LINE_PX) + spare, lines));
  const numberWidth = $derived(Math.max(String(lines).length, 3) * 7.3 + 30);

  // Until the wanted rows arrive, the nearest ones stay in sight, so a fast log never flashes blank.
  const offset = $derived.by(() => {
    const heldTop = ((rows.held[0]?.number ?? 1) - 1) * LINE_PX;
    const heldRange = Math.max(rows.held.length * LINE_PX + 2 * PADDING_PX - height, 0);
    return scrolled - Math.min(Math.max(top - heldTop, 0), heldRange);
  });

  $effect(() => {
    const wanted = [first, last, query] as const;
    untrack(() => rows.want(...wanted));
  });

  $effect(() => {
    void [logRange, trackRange];
    if (chosenTop === null) untrack(align);
  });

  /** Puts the scroll bar where the view is. */
  function align() {
    scroller.scrollTop = rescale(top, logRange, trackRange);
    scrolled = scroller.scrollTop;
  }

  function onscroll() {
    const moved = scroller.scrollTop - scrolled;
    if (moved === 0) return;
    scrolled = scroller.scrollTop;
    // A wheel or a key moves by lines, however long the log. A drag of the bar moves by share.
    const isStep = logRange > trackRange && Math.abs(moved) < 2 * height && scrolled > 0;
    const place = isStep ? top + moved : rescale(scrolled, trackRange, logRange);
    chosenTop = scrolled >= trackRange - 1 ? null : Math.max(place, 0);
    clearTimeout(resting);
    if (isStep) resting = window.setTimeout(() => scroller && align(), REST_MS);
  }

  export function reveal(line: number) {
    const place = Math.max((line - 1) * LINE_PX - Math.floor(height / 3), 0);
    chosenTop = Math.min(place, logRange);
    selection.choose(line);
    align();
  }

  function lineAt({ clientY }: PointerEvent): number {
    const place = top + clientY - scroller.getBoundingClientRect().top - PADDING_PX;
    return Math.min(Math.max(Math.floor(place / LINE_PX) + 1, 1), lines);
  }

  function onpointerdown(event: PointerEvent) {
    if (event.button !== 0 || event.target === scroller) return;
    const x = event.clientX - scroller.getBoundingClientRect().left + scroller.scrollLeft;
    selection.begin(lineAt(event), x < numberWidth, event.shiftKey);
  }

  function onkeydown(event: KeyboardEvent) {
    if (event.key === "Home") reveal(1);
    else if (event.key === "End") chosenTop = null;
    else if (!selection.takeKey(event, lines)) return;
    event.preventDefault();
  }
</script>

<svelte:window
  onpointermove={(event) => selection.isDragging && selection.drag(lineAt(event), first, last)}
  onpointerup={() => selection.end()}
/>

<div class="frame">
  <!-- svelte-ignore a11y_no_noninteractive_tabindex, a11y_no_noninteractive_element_interactions (it scrolls and selects) -->
  <div
    class="scroller"
    role="log"
    aria-label="Build log"
    aria-live="off"
    tabindex="0"
    style:--number-width="{numberWidth}px"
    bind:this={scroller}
    bind:clientHeight={height}
    {onscroll}
    {onpointerdown}
    {onkeydown}
    onwheel={({ deltaY }) => deltaY < 0 && logRange > 0 && (chosenTop ??= top)}
  >
    <div class="track" style:height="{trackHeight(lines) + 2 * PADDING_PX}px">
      <div
        class={["rows", { selectable: !selection.isByLines }]}
        style:top="{offset + PADDING_PX}px"
      >
        {#each rows.held as row (row.number)}
          <LogRow {row} {times} chosen={selection.holds(row.number)} />
        {/each}
      </div>
    </div>
  </div>
  {#if top < logRange}
    <button class="button" onclick={() => (chosenTop = null)}><ArrowDown /> Latest</button>
  {/if}
</div>

<style>
  .frame {
    position: relative;
    flex: 1;
  }

  .scroller {
    position: absolute;
    inset: 0;
    overflow: auto;
    overflow-anchor: none;
    outline-offset: -2px;
  }

  .track {
    width: max-content;
    min-width: 100%;
    overflow: hidden;
  }

  .rows {
    position: relative;
  }

  button {
    position: absolute;
    right: 24px;
    bottom: 16px;
    padding-right: 12px;
    border-radius: 14px;
  }
</style>
