// Numbers, times and names as people read them.

import type { Actor, Deployment, ServerView } from "./bindings";
import { boot } from "./state/backend";
import { nowToTheMinute } from "./state/clock";

/** The locale's data is slow to load, so a first picture of small numbers does without it. */
export const number = (value: number) => (value < 1000 ? `${value}` : value.toLocaleString("en"));

export const count = (value: number, noun: string, plural = `${noun}s`) =>
  `${number(value)} ${value === 1 ? noun : plural}`;

export function bytes(size: number): string {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const step = Math.min(Math.floor(Math.log10(Math.max(size * 1.0005, 1)) / 3), units.length - 1);
  const value = size / 1000 ** step;
  return `${value.toFixed(step > 0 && value < 9.95 ? 1 : 0)} ${units[step]}`;
}

/** Whole seconds, for a time that is still running. */
export function elapsed(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds}s`;
  if (minutes < 60) return `${minutes}m ${seconds % 60}s`;
  return `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))}ms`;
  return ms < 9950 ? `${(ms / 1000).toFixed(1)}s` : elapsed(ms + 500);
}

/** Reactive: what shows it is redrawn as time passes. */
export function ago(time: number): string {
  const minutes = Math.floor((nowToTheMinute() - time) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${count(minutes, "minute")} ago`;
  if (minutes < 24 * 60) return `${count(Math.floor(minutes / 60), "hour")} ago`;
  return `${count(Math.floor(minutes / (24 * 60)), "day")} ago`;
}

export const dateAndTime = (time: number) => new Date(time).toLocaleString();

export const timeOfDay = (time: number) => new Date(time).toTimeString().slice(0, 8);

/** Ends a message with a full stop, so that another can follow it. */
export const sentence = (text: string) => (!text || /[.!?…]$/.test(text) ? text : `${text}.`);

export function actor({ name, machine, via }: Actor): string {
  const ways = {
    window: `${name}, from a window`,
    terminal: `${name}, from a terminal`,
    agent: `${name}'s agent`,
    api: `${name}, through the API`,
  };
  return machine ? `${ways[via]} on ${machine}` : ways[via];
}

export function deed({ action, target }: Pick<Deployment, "action" | "target">): string {
  const deeds = {
    publish: target === "preview" ? "Preview" : "Publish",
    rollback: "Rollback",
    promote: "Promotion",
    unpublish: "Unpublish",
  };
  return deeds[action];
}

export const serverName = ({ url }: Pick<ServerView, "url">) =>
  url ? new URL(url).host : "This computer";

/** Who can open a link. Names under `localhost` lead to whichever computer opens them. */
export const reach = (link: string) =>
  /^\w+:\/\/([^/]*\.)?(localhost|127\.0\.0\.1)([:/]|$)/.test(link)
    ? "Opens only on this computer"
    : "Open to anyone who can reach the server";

export function folder(path: string): string {
  const home = boot.user_folder;
  return home && path.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}

/** Whether `text` holds `query`, whatever the letter case and the way that accents are composed. */
export function matches(text: string, query: string): boolean {
  const plain = (words: string) => words.normalize().toLowerCase();
  return !query || plain(text).includes(plain(query.trim()));
}
