import { createSubscriber } from "svelte/reactivity";

/** The present time, as a reactive value. Its timer runs only while something on screen reads it. */
function clock(everyMs: number): () => number {
  const subscribe = createSubscriber((update) => {
    const timer = setInterval(update, everyMs);
    return () => clearInterval(timer);
  });
  return () => {
    subscribe();
    return Date.now();
  };
}

export const nowToTheSecond = clock(1000);
export const nowToTheMinute = clock(30_000);
