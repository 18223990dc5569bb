// A web view caps an element's height below that of a million lines. So a long log scrolls on a
// shorter track: one to one near both ends, and compressed between them.

export const LINE_PX = 20;
const TRACK_PX = 4_000_000;
const END_PX = 200_000;

export const trackHeight = (lines: number) => Math.min(lines * LINE_PX, TRACK_PX);

/** Maps a place in a range of length `from` to the same place in a range of length `to`. */
export function rescale(place: number, from: number, to: number): number {
  if (from === to || place <= END_PX) return place;
  if (place >= from - END_PX) return to - (from - place);
  return Math.round(END_PX + ((place - END_PX) * (to - 2 * END_PX)) / (from - 2 * END_PX));
}
