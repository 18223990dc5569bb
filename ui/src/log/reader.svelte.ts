import type { DeploymentId, Matches, Row } from "../bindings";
import { call } from "../state/backend";
import { attempt } from "../state/feedback.svelte";
import { picture } from "../state/picture.svelte";

const TYPING_MS = 120;
const LISTED_MATCHES = 10_000;

/** Runs one request at a time and, of those asked for meanwhile, only the newest. */
class Turns {
  #next: (() => Promise<void>) | null = null;
  #busy = false;

  take(work: () => Promise<void>) {
    this.#next = work;
    if (!this.#busy) attempt(this.#drain());
  }

  async #drain() {
    this.#busy = true;
    try {
      for (let work = this.#next; work; work = this.#next) {
        this.#next = null;
        await work();
      }
    } finally {
      this.#busy = false;
    }
  }
}

/** The few rows of a log that this page holds. The rest stay in the mirror. */
export class Rows {
  held = $state.raw<Row[]>([]);
  #query = "";
  #turns = new Turns();
  #deployment: DeploymentId;

  constructor(deployment: DeploymentId) {
    this.#deployment = deployment;
  }

  /** Comes to hold the lines from `first` to `last`, and asks only for those that it lacks. */
  want(first: number, last: number, query: string) {
    this.#turns.take(async () => {
      const reusable = query === this.#query ? this.held : [];
      const kept = reusable.filter(({ number }) => number >= first && number <= last);
      const [from, to] = [kept[0]?.number ?? last + 1, kept.at(-1)?.number ?? last];
      const [above, below] = await Promise.all([
        this.#read(first - 1, from - first, query),
        this.#read(to, last - to, query),
      ]);
      this.held = [...above, ...kept, ...below];
      this.#query = query;
    });
  }

  #read(after: number, limit: number, query: string): Row[] | Promise<Row[]> {
    const tail = !query && picture.tail?.[0] === this.#deployment ? picture.tail[1] : [];
    const atHand = tail.filter(({ number }) => number > after && number <= after + limit);
    if (atHand.length >= limit) return atHand;
    return call("log_rows", this.#deployment, after, limit, query);
  }
}

/** A search that keeps up with a growing log. */
export class Search {
  /** The text that `matches` are of. */
  query = $state("");
  matches = $state.raw<Matches>({ lines: [], total: 0, searched: 0 });
  #turns = new Turns();
  #typing = 0;
  #typed = "";
  #deployment: DeploymentId;

  constructor(deployment: DeploymentId) {
    this.#deployment = deployment;
  }

  update(typed: string, onFirstAnswer: () => void) {
    const search = () => this.#turns.take(() => this.#continue(typed, onFirstAnswer));
    if (typed !== this.#typed) {
      this.#typed = typed;
      clearTimeout(this.#typing);
      this.#typing = window.setTimeout(search, TYPING_MS);
    } else if (typed && typed === this.query) {
      search();
    }
  }

  async #continue(query: string, onFirstAnswer: () => void) {
    const earlier = query === this.query ? this.matches : null;
    const found = await call("search_log", this.#deployment, query, earlier?.searched ?? 0);
    if (earlier) {
      found.lines = [...earlier.lines, ...found.lines].slice(0, LISTED_MATCHES);
      found.total += earlier.total;
    }
    [this.query, this.matches] = [query, found];
    if (!earlier) onFirstAnswer();
  }
}
