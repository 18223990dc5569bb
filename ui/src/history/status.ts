import type { Deployment, Status } from "../bindings";

export const statusMarks = {
  building: "publishing",
  live: "live",
  ready: "ready",
  failed: "failed",
  canceled: "stopped",
  interrupted: "stopped",
} as const satisfies Record<Status, string>;

/** A deployment that simply succeeded needs no word. */
export const statusWords: Record<Status, string> = {
  building: "Running",
  live: "Live",
  ready: "",
  failed: "Failed",
  canceled: "Canceled",
  interrupted: "Interrupted",
};

export const timeTaken = ({ started_at, ended_at }: Deployment) =>
  ended_at === null ? null : ended_at - started_at;
