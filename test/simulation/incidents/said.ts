const NAMED = /\[(FIRING|RESOLVED)\] (?:\w+: )?(?:(\w+)#(\d+)|No heartbeat from (\w+))/g;

/** The notifications that a request names. A test message is none. */
export function saidBy({ payload }) {
  const word = payload.event_action === 'trigger' ? 'FIRING' : 'RESOLVED';
  const text = payload.event_action ? `[${word}] ${payload.payload?.summary}` : payload.text;
  return [...text.matchAll(NAMED)].map(([, shown, name, index, heartbeat]) => ({
    name: name ?? heartbeat,
    index: index && Number(index),
    state: shown === 'FIRING' ? 'ALERT' : 'OK',
  }));
}

export function isBadResolve(facts, request) {
  const isBad = ({ name, state }) => state === 'OK' && facts.streams.get(name).hasBadResolves;
  return request.form !== 'digest' && saidBy(request).some(isBad);
}
