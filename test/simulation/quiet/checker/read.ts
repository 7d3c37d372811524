const TITLE = /\b(a\d+)#(\d+)/;

/**
 * What a request tells its receiver: its `event`, `state` and `severity`, and the alerts that it has `named`, each as
 * `{ job, isFiring }`.
 */
export function readRequest(facts, request) {
  const { title, ...read } = READERS[request.address.kind](request, facts);
  const [, name, index] = TITLE.exec(title);
  const job = facts.alerts.find((alert) => alert.name === name).jobs[index];
  return { ...read, named: [{ job, isFiring: read.state === 'ALERT' }] };
}

const READERS = {
  generic: ({ payload: { eventId, state, severity, title } }) => ({ event: eventId, state, severity, title }),
  pagerduty: ({ payload: { dedup_key, event_action, payload } }) => ({
    event: dedup_key,
    state: event_action === 'trigger' ? 'ALERT' : 'OK',
    severity: payload.severity,
    title: payload.summary,
  }),
  /** A reply follows the edit of its message, and announces what that says. */
  bot({ payload, address }, { posts }) {
    const { thread_ts } = payload;
    const edit =
      thread_ts && posts.findLast((post) => post.address === address && post.payload.ts === thread_ts);
    const message = edit ? edit.payload : payload;
    const [, word, title] = /\[(\w+)\] (.*)/.exec(message.text);
    const [severity] = /critical|error|warning/.exec(message.attachments[0].text);
    return { event: TITLE.exec(title)[1], state: word === 'FIRING' ? 'ALERT' : 'OK', severity, title };
  },
};
