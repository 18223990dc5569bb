// What each entry of the menu, each shortcut and each command of the palette does.

import type { Manner, MenuEntry, ProjectView, Verb } from "../bindings";
import { boot, call } from "./backend";
import { afterAsking, attempt, copy } from "./feedback.svelte";
import { picture } from "./picture.svelte";
import { press } from "./presses.svelte";
import { type Tab, view } from "./view.svelte";

/** Gives the deed for the project that is shown, or nothing where the verb does not apply. */
type Offer = (project: ProjectView | null) => (() => unknown) | null | undefined | false | "";

const pressing =
  (manner: Manner): Offer =>
  (project) =>
    project && (() => press(project.id, manner));

const showing =
  (tab: Tab): Offer =>
  (project) =>
    project && (() => view.show(tab));

const withLink =
  (use: (link: string) => unknown): Offer =>
  (project) => {
    const link = project?.url;
    return link && (() => use(link));
  };

const offers: Record<Verb, Offer> = {
  add_project: () => () => call("add_project"),
  new_window: () => () => call("new_window"),
  log_in: () => () => (view.login = ""),
  close_window: () => () => call("close_window"),
  quit: () => () => call("quit"),
  publish: pressing("publish"),
  preview: pressing("preview"),
  rebuild: pressing("rebuild"),
  cancel: (project) => project?.state.kind === "publishing" && (() => cancel(project)),
  open_link: withLink((link) => call("open_link", link)),
  copy_link: withLink((link) => copy(link, "the link")),
  show_folder: (project) => project && (() => call("show_folder", project.id)),
  palette: () => () => (view.palette = true),
  find_project: (project) => project && (() => findProject()),
  search_log: (project) => project?.latest && (() => searchLog()),
  show_changes: showing("changes"),
  show_log: showing("log"),
  show_history: showing("history"),
  show_settings: showing("settings"),
};

function findProject() {
  view.drawer = true;
  view.wantsFocus = "projects";
}

function searchLog() {
  view.show("log");
  view.wantsFocus = "log";
}

function cancel({ id, latest }: ProjectView) {
  if (!latest) return;
  const question = {
    title: "Cancel this build?",
    body: "It stops for everyone who is following it. What is live does not change.",
    yes: "Cancel the build",
    no: "Keep building",
    destructive: true,
  };
  afterAsking(question, () => call("cancel", id, latest.id));
}

export function applies(verb: Verb): boolean {
  return Boolean(offers[verb](picture.project));
}

export function run(verb: Verb) {
  const deed = offers[verb](picture.project);
  const isAsking = document.querySelector("dialog[open]") && verb !== "close_window";
  if (deed && !isAsking) attempt(Promise.resolve(deed()));
}

export function shortcut(verb: Verb): string {
  const keys = boot.menu.find((entry) => entry.verb === verb)?.keys;
  if (!keys) return "";
  return boot.mac ? `⌘${keys.replace("Shift+", "⇧").replace("Enter", "↩")}` : `Ctrl+${keys}`;
}

/** Some systems give a menu's keys to the page, and not to the menu. */
export function onShortcut(event: KeyboardEvent) {
  if (!(boot.mac ? event.metaKey : event.ctrlKey) || event.altKey || event.repeat) return;
  const keys = `${event.shiftKey ? "Shift+" : ""}${event.key}`.toLowerCase();
  const entry = boot.menu.find((entry: MenuEntry) => entry.keys.toLowerCase() === keys);
  if (!entry) return;
  event.preventDefault();
  run(entry.verb);
}
