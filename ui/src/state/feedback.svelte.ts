import type { Problem } from "../bindings";
import { asProblem } from "./backend";

const REMARK_MS = 3000;

export interface Question {
  title: string;
  body: string;
  /** The words on the button that goes ahead. */
  yes: string;
  no?: string;
  destructive?: boolean;
}

/** What the window says about the person's own actions, and what it asks before them. */
class Feedback {
  remark = $state("");
  problem = $state.raw<Problem | null>(null);
  question = $state.raw<(Question & { answer: (yes: boolean) => void }) | null>(null);
  #fading = 0;

  say(remark: string) {
    this.remark = remark;
    clearTimeout(this.#fading);
    this.#fading = window.setTimeout(() => (this.remark = ""), REMARK_MS);
  }

  report(problem: Problem) {
    if (problem.code === "too_late") this.say(problem.message);
    else this.problem = problem;
  }

  async confirm(question: Question): Promise<boolean> {
    const yes = await new Promise<boolean>((answer) => (this.question = { ...question, answer }));
    this.question = null;
    return yes;
  }
}

export const feedback = new Feedback();

/** Lets work run by itself, and tells the person if it fails. */
export function attempt(work: Promise<unknown>) {
  work.catch((thrown: unknown) => feedback.report(asProblem(thrown)));
}

export function afterAsking(question: Question, work: () => Promise<unknown>) {
  attempt(feedback.confirm(question).then((yes) => yes && work()));
}

export async function copy(text: string, what: string) {
  await navigator.clipboard.writeText(text);
  feedback.say(`Copied ${what}`);
}
