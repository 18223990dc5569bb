import type { Deployment, ProjectId } from "../bindings";
import { call } from "../state/backend";
import { afterAsking } from "../state/feedback.svelte";

/** Makes a kept deployment live, after asking. */
export function restore(project: ProjectId, { id, number, target }: Deployment) {
  const body = "It goes live in place of the present version, which stays in History.";
  if (target === "preview") {
    const question = { title: `Promote preview #${number}?`, body, yes: "Make it live" };
    afterAsking(question, () => call("promote", project, id));
  } else {
    const question = { title: `Roll back to #${number}?`, body, yes: "Make it live" };
    afterAsking(question, () => call("roll_back", project, id));
  }
}
