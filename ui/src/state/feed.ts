import type { Update, Verb } from "../bindings";
import { asProblem, boot, call } from "./backend";
import { feedback } from "./feedback.svelte";
import { picture } from "./picture.svelte";
import { view } from "./view.svelte";

/** A hidden window gets no animation frames. It keeps up at this pace. */
const HIDDEN_PACE_MS = 250;
const RETRY_MS = 2000;

/** Draws the frame that came with the page, then each later one, at most one for each paint. */
export async function followFeed(run: (verb: Verb) => void): Promise<never> {
  const draw = (frame: Update[]) => frame.forEach((update) => apply(update, run));
  draw(boot.frame);
  let wantsEverything = true;
  for (;;) {
    try {
      draw(await call("next_frame", wantsEverything));
      wantsEverything = false;
      await new Promise((painted) => {
        requestAnimationFrame(painted);
        setTimeout(painted, HIDDEN_PACE_MS);
      });
    } catch (thrown) {
      feedback.report(asProblem(thrown));
      wantsEverything = true;
      await new Promise((rested) => setTimeout(rested, RETRY_MS));
    }
  }
}

function apply(update: Update, run: (verb: Verb) => void) {
  switch (update.part) {
    case "overview":
      picture.overview = update.value;
      break;
    case "project":
      view.followProject(picture.project, update.value);
      picture.project = update.value;
      break;
    case "survey":
      view.followSurvey(picture.project, update.value);
      picture.survey = update.value;
      break;
    case "log":
      picture.log = update.value;
      break;
    case "tail":
      picture.tail = update.value;
      break;
    case "pressed":
      picture.pressed = update.value;
      break;
    case "dragging":
      picture.dragging = update.value;
      break;
    case "trouble":
      feedback.report(update.value);
      break;
    case "run":
      run(update.value);
  }
}
