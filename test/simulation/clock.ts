/** Runs `main` with time and chance replaced: timers fire in order without waiting, and `Math.random` is seeded. */
export async function inVirtualTime(seed, main) {
  const real = { now: Date.now, random: Math.random, setTimeout, clearTimeout };
  let now = 1_798_200_000_000;
  let state = Math.imul(seed + 1, 0x9e3779b1);
  // Latest first, so that the next is popped.
  const timers = [];
  Date.now = () => now;
  Math.random = () => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
  globalThis.setTimeout = (run, ms = 0) => {
    const timer = { at: now + Math.ceil(ms), run };
    timers.splice(timers.findLastIndex(({ at }) => at > timer.at) + 1, 0, timer);
    return timer;
  };
  globalThis.clearTimeout = (timer) => {
    const index = timers.indexOf(timer);
    if (index >= 0) timers.splice(index, 1);
    else if (!timer?.run) real.clearTimeout(timer);
  };
  try {
    let isDone = false;
    const result = main().finally(() => {
      isDone = true;
    });
    result.catch(() => {});
    for (;;) {
      await new Promise(setImmediate);
      if (isDone) return await result;
      const timer = timers.pop();
      if (!timer) throw new Error('deadlock: nothing is left to happen');
      now = timer.at;
      timer.run();
    }
  } finally {
    Object.assign(globalThis, { setTimeout: real.setTimeout, clearTimeout: real.clearTimeout });
    Date.now = real.now;
    Math.random = real.random;
  }
}

export const chance = (probability) => Math.random() < probability;
export const between = (low, high) => low + Math.floor(Math.random() * (high - low + 1));
export const pick = (choices) => choices[between(0, choices.length - 1)];
