import type { ProjectView, Survey } from "../bindings";

export type Tab = "changes" | "log" | "history" | "settings";

/** Where this window is looking. */
class View {
  tab = $state<Tab>("changes");
  /** Whether the sidebar is slid out, in a window too narrow to keep it. */
  drawer = $state(false);
  palette = $state(false);
  /** Whether logs show the time of each line. */
  times = $state(false);
  /** The address that the login dialog starts with, while it is open. */
  login = $state<string | null>(null);
  /** The search field that is to take the focus as soon as it is drawn. */
  wantsFocus = $state<"projects" | "log" | null>(null);
  /** Whether the project was just opened, and its first tab may still give way to its changes. */
  #undecided = true;
  #awaitsBuild = false;

  show(tab: Tab) {
    this.tab = tab;
    this.#undecided = this.#awaitsBuild = false;
  }

  /** A press leads to the log of its build. One that makes none leaves the tab as it is. */
  followPress(project: ProjectView) {
    this.show(project.state.kind === "publishing" ? "log" : this.tab);
    this.#awaitsBuild = true;
  }

  /** A build that begins brings its log forward, unless the person is busy with another tab. */
  followProject(before: ProjectView | null, after: ProjectView | null) {
    if (before?.id !== after?.id) {
      this.tab = after?.latest ? "log" : "changes";
      [this.#undecided, this.#awaitsBuild] = [true, false];
    } else if (before?.latest?.id !== after?.latest?.id && after?.latest) {
      this.show(this.#awaitsBuild || this.tab === "changes" ? "log" : this.tab);
    }
  }

  followSurvey(project: ProjectView | null, survey: Survey | null) {
    if (!this.#undecided || !survey?.current) return;
    const hasNews = survey.findings?.differs ?? true;
    this.show(hasNews && project?.state.kind === "live" ? "changes" : this.tab);
  }
}

export const view = new View();

/** An attachment for a search field that a shortcut leads to. */
export function takesFocus(name: View["wantsFocus"]) {
  return (field: HTMLInputElement) => {
    if (view.wantsFocus !== name) return;
    field.focus();
    field.select();
    view.wantsFocus = null;
  };
}
