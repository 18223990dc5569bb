import type { Manner, ProjectId } from "../bindings";
import { call } from "./backend";
import { picture } from "./picture.svelte";
import { finishEdits } from "./task.svelte";
import { view } from "./view.svelte";

let last = $state.raw<{ number: number; project?: ProjectId }>({ number: 0 });

export async function press(project: ProjectId, manner: Manner) {
  // A link name that was typed and refused must not be followed by a publish under the old one.
  if (!(await finishEdits())) return;
  last = { number: last.number + 1, project };
  if (picture.project) view.followPress(picture.project);
  await call("press", project, manner, last.number);
}

/** Whether this page has made a press that the project's state does not show yet. */
export function isPressing(project: ProjectId): boolean {
  return last.project === project && last.number > picture.pressed;
}
