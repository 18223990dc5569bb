import type { Problem } from "../bindings";
import { asProblem } from "./backend";

let unfinished: Promise<boolean>[] = [];

/** What a form sends. Its problem is shown beside the form. */
export class Task {
  busy = $state(false);
  problem = $state.raw<Problem | null>(null);

  /** Resolves to whether the work succeeded. */
  async run(work: Promise<unknown>): Promise<boolean> {
    this.busy = true;
    const outcome = work.then(() => null, asProblem);
    const succeeded = outcome.then((problem) => !problem);
    unfinished.push(succeeded);
    this.problem = await outcome;
    this.busy = false;
    unfinished = unfinished.filter((other) => other !== succeeded);
    return succeeded;
  }
}

/** Saves the field that is being edited, and resolves to whether every edit was accepted. */
export async function finishEdits(): Promise<boolean> {
  const field = document.activeElement;
  if (field instanceof HTMLInputElement) {
    field.blur();
    field.focus();
  }
  return (await Promise.all(unfinished)).every(Boolean);
}

/** The answer to the newest of a series of requests. The last one stays until the next arrives. */
export class Latest<Value> {
  value = $state.raw<Value>();
  problem = $state.raw<Problem | null>(null);
  #requests = 0;

  async load(request: Promise<Value>) {
    const number = ++this.#requests;
    try {
      const value = await request;
      if (number === this.#requests) [this.value, this.problem] = [value, null];
    } catch (thrown) {
      if (number === this.#requests) this.problem = asProblem(thrown);
    }
  }
}
