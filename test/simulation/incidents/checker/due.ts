/** What a sender has said is in the list of alerts within this. */
export const LISTED_MS = 5000;
export const AFTER_FAULT_MS = 60_000;
export const DOUBTFUL_MS = 120_000;

/** Whether a message with these names in it is about a stream's event, or its source. */
export function concerns({ eventId, sourceId }, names) {
  if (!sourceId) return [...names].includes(eventId);
  return [...names].some((name) => name === sourceId || name?.startsWith(`source/${sourceId}/`));
}

/** The spells in which a failure of ours may have held up a stream's messages. */
export function failuresOf(facts, stream) {
  return [
    ...facts.faults.filter(({ names }) => concerns(stream, names)).map(({ at }) => ({ from: at, to: at })),
    ...facts.spellsOf('AWS', 'outage'),
  ].map(({ from, to }) => ({ from, to: to + AFTER_FAULT_MS }));
}

/** Returns a function that says by when the list must show what was queued for a stream at a given time. */
export function listedBy(facts, stream) {
  const timeoutMs = facts.settings.attemptTimeoutSeconds * 1000;
  // While a request hangs, later messages of its event wait.
  const hangs = [...facts.streamsOf(stream.eventId).flatMap(({ posts }) => posts), ...facts.tests]
    .filter(({ status }) => typeof status !== 'number')
    .map(({ endedAt }) => ({ from: endedAt - timeoutMs, to: endedAt }));
  const spells = [...failuresOf(facts, stream), ...hangs].sort((a, b) => a.from - b.from);
  return (at) =>
    spells.reduce((by, { from, to }) => (from <= by ? Math.max(by, to + LISTED_MS) : by), at + LISTED_MS);
}
