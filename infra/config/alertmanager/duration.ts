import type { Part } from './part.js';

const UNIT_SECONDS = { y: 365 * 86_400, w: 604_800, d: 86_400, h: 3600, m: 60, s: 1, ms: 0.001 };
const DURATION = new RegExp(
  `^(?:0|${Object.keys(UNIT_SECONDS)
    .map((unit) => `(?:(\\d{1,15})${unit})?`)
    .join('')})$`,
);

/** One of Prometheus's durations, rounded up to whole seconds. */
export function secondsOf(part: Part): number {
  const [, ...counts] =
    DURATION.exec(part.text()) ?? part.refuse('expected a duration, such as 30s or 1h30m');
  return Math.ceil(
    Object.values(UNIT_SECONDS).reduce(
      (sum, seconds, index) => sum + seconds * Number(counts[index] ?? 0),
      0,
    ),
  );
}
