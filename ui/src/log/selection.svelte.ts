/**
 * A choice of whole lines. The web view's own selection serves for a few words, but can't reach
 * lines that are no longer drawn.
 */
export class Selection {
  range = $state.raw<[first: number, last: number] | null>(null);
  /** Whether the pointer is choosing lines, and not letters. */
  isByLines = $state(false);
  isDragging = false;
  #anchor = 1;
  #copy: () => void;

  constructor(copy: () => void) {
    this.#copy = copy;
  }

  holds(line: number): boolean {
    return this.range !== null && line >= this.range[0] && line <= this.range[1];
  }

  choose(anchor: number, reach = anchor) {
    this.#anchor = anchor;
    this.range = [Math.min(anchor, reach), Math.max(anchor, reach)];
  }

  begin(line: number, onNumber: boolean, extending: boolean) {
    this.isDragging = true;
    this.isByLines = onNumber || (extending && this.range !== null);
    if (!extending) this.#anchor = line;
    this.range = null;
    this.drag(line, 1, Infinity);
  }

  /** `first` and `last` are the lines that are drawn. */
  drag(line: number, first: number, last: number) {
    this.isByLines ||= this.#anchor < first || this.#anchor > last;
    if (!this.isByLines) return;
    getSelection()?.removeAllRanges();
    this.choose(this.#anchor, line);
  }

  end() {
    this.isDragging = this.isByLines = false;
  }

  /** Answers whether the key was one of its own. */
  takeKey({ key, ctrlKey, metaKey }: KeyboardEvent, lines: number): boolean {
    const command = ctrlKey || metaKey ? key.toLowerCase() : null;
    if (command === "a") this.choose(1, lines);
    else if (command === "c" && this.range) this.#copy();
    else if (key === "Escape" && this.range) this.range = null;
    else return false;
    return true;
  }
}
