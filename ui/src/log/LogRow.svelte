<!-- One line. Its number and time are drawn by the style sheet, so that they are never copied. -->
<script lang="ts">
  import type { Row, Span } from "../bindings";
  import { bytes, timeOfDay } from "../format";

  interface Props {
    row: Row;
    times?: boolean;
    chosen?: boolean;
  }

  const { row, times = false, chosen = false }: Props = $props();

  function classes({ style, found }: Span) {
    if (!style) return { found };
    const { colour, background, ...faces } = style;
    return [colour ?? background, faces, { found, filled: background }];
  }
</script>

<!-- prettier-ignore -->
<div class={["line", row.kind, { error: row.error, chosen }]} data-number={row.number}><span
  class="text"
  data-time={times ? timeOfDay(row.at) : undefined}
  data-cut={row.cut[1] ? `${bytes(row.cut[1])} more` : undefined}
>{#if row.cut[0]}…{/if}{#each row.spans as span, index (index)}<span class={classes(span)}>{span.text}</span>{:else}<br />{/each}</span></div>

<style>
  .line {
    display: flex;
    height: 20px;
    padding-right: 16px;
    overflow: hidden;
    font: 12px/20px var(--mono);
    white-space: pre;
    cursor: text;
  }

  .line::before {
    flex: none;
    box-sizing: border-box;
    width: var(--number-width);
    padding-right: 14px;
    color: var(--ink-soft);
    text-align: right;
    content: attr(data-number) / "";
    cursor: default;
  }

  .text[data-time]::before {
    margin-right: 14px;
    color: var(--ink-soft);
    font-weight: 400;
    content: attr(data-time);
  }

  .text[data-cut]::after {
    color: var(--ink-soft);
    content: " … " attr(data-cut) ". Copy or save the line to see it whole.";
  }

  .step .text,
  .bold {
    font-weight: 700;
  }

  .note,
  .grey,
  .dim {
    color: var(--ink-soft);
  }

  .error {
    background: var(--red-tint);
    box-shadow: inset 2px 0 var(--red);
  }

  .chosen {
    background: var(--blue-tint);
  }

  .italic {
    font-style: italic;
  }

  .underline {
    text-decoration: underline;
  }

  .filled {
    background: var(--chosen);
  }

  .red {
    color: var(--red);
  }

  .yellow {
    color: var(--yellow);
  }

  .green {
    color: var(--green);
  }

  .cyan {
    color: var(--cyan);
  }

  .blue {
    color: var(--blue);
  }

  .magenta {
    color: var(--magenta);
  }

  .found {
    border-radius: 2px;
    background: var(--found);
    color: #1b1c20;
  }
</style>
