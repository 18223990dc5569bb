/** The place in a list of `length` that an arrow, Home or End key leads to. It is -1 for other keys. */
export function placeAfterKey(
  event: KeyboardEvent,
  place: number,
  length: number,
  [back, forward] = ["ArrowUp", "ArrowDown"],
): number {
  const places = { [back]: Math.max(place, 0) - 1 + length, [forward]: place + 1 };
  const ends: Record<string, number> = { Home: 0, End: length - 1 };
  const isTyping = event.target instanceof HTMLInputElement;
  const next = places[event.key] ?? (isTyping ? undefined : ends[event.key]);
  if (next === undefined || length === 0) return -1;
  event.preventDefault();
  return next % length;
}

/** An attachment that keeps the chosen item of a list in sight. */
export const inSight = (item: HTMLElement) => item.scrollIntoView({ block: "nearest" });
