import type { DeploymentId, Overview, ProjectView, Row, ShownLog, Survey } from "../bindings";

/** What the app has handed this window to draw. Each part is replaced whole. */
class Picture {
  overview = $state.raw<Overview>({ projects: [], servers: [], notices: [] });
  project = $state.raw<ProjectView | null>(null);
  survey = $state.raw<Survey | null>(null);
  log = $state.raw<ShownLog | null>(null);
  tail: [DeploymentId, Row[]] | null = null;
  dragging = $state(false);
  /** The number of this page's last press that `project` accounts for. */
  pressed = $state(0);
}

export const picture = new Picture();
