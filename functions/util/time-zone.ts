import { LRUCache } from 'lru-cache';

/** Making one costs a hundred times as much as using it. */
const formats = new LRUCache<string, Intl.DateTimeFormat>({
  max: 500,
  memoMethod: (timeZone) => new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' }),
});

/** `Intl` also takes offsets, though not on Node 20, and abbreviations, of which BST is Bangladesh's. */
export function isTimeZone(name: string): boolean {
  if (/^(?![a-z])|^(?!utc|gmt)[a-z]{3}$/i.test(name)) return false;
  try {
    return Boolean(formats.memo(name));
  } catch {
    return false;
  }
}

/** How many milliseconds a zone's clocks are ahead of UTC at a time. It throws for an unknown zone. */
export function offsetAt(timeZone: string, time: number): number {
  if (timeZone === 'UTC') return 0;
  const [, sign, hours = 0, minutes = 0] =
    /GMT([+-])(\d\d):(\d\d)/.exec(formats.memo(timeZone).format(time)) ?? [];
  return (sign === '-' ? -60_000 : 60_000) * (Number(hours) * 60 + Number(minutes));
}
