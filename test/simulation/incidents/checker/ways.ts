/** The checker's own reading of a destination: where it sends a job of this severity. */
export function targetsOf(id, { rules }, { severity }) {
  if (!rules) return [id];
  const matching = rules.filter(({ match }) => !match || match.severity === severity);
  return [
    ...new Set(matching.slice(0, matching.findIndex((rule) => !rule.continue) + 1).flatMap(({ to }) => to)),
  ];
}

/** One destination for each way by which these firings may have come to it, under the rules since `from`. */
export function waysOf(facts, { entries }, firings, from = 0, to = Infinity) {
  const direct = entries.flatMap((id) => [
    ...new Set(
      facts.inForce(id, from, to).flatMap((version) => firings.flatMap((job) => targetsOf(id, version, job))),
    ),
  ]);
  const fallbacksOf = (id) => [...new Set(facts.inForce(id).flatMap(({ fallbackId }) => fallbackId ?? []))];
  // A fallback that has a firing gets the rest of its incident, though the destination has become a route.
  return [...direct, ...[...new Set([...direct, ...entries])].flatMap(fallbacksOf)];
}

export const firingsOf = ({ jobs }) => jobs.filter(({ state }) => state === 'ALERT');

export function hasOneWay(facts, stream, id) {
  return (
    !facts.isShared(stream) && waysOf(facts, stream, firingsOf(stream)).filter((to) => to === id).length === 1
  );
}

/** Whether one of its entries has always sent all of a stream to this destination. */
export function getsAll(facts, stream, id) {
  return stream.entries.some((entry) => sendsAll(facts, stream, entry, id));
}

export function sendsAll(facts, stream, entry, id) {
  return facts
    .inForce(entry)
    .every((version) => firingsOf(stream).every((job) => targetsOf(entry, version, job).includes(id)));
}
