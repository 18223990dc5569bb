import { invoke } from "@tauri-apps/api/core";

import type { Boot, Commands, Problem } from "../bindings";

export const boot = (window as unknown as { shiponceBoot: Boot }).shiponceBoot;

/** Calls a command of the app. It rejects with a `Problem`. */
export function call<Name extends keyof Commands>(
  name: Name,
  ...values: Parameters<Commands[Name]>
): Promise<ReturnType<Commands[Name]>> {
  return invoke("call", { name, values });
}

export function asProblem(thrown: unknown): Problem {
  if (typeof thrown === "object" && thrown !== null && "hint" in thrown) return thrown as Problem;
  return { code: "internal", message: String(thrown), hint: "Try again" };
}
