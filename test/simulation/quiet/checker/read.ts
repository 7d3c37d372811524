const TITLES = /\b(a\d+)#(\d+)/g;
const HEADING = /^(\d+) (?:new|still firing|firing|(?:new and already )?(resolved)):?$/;

/**
 * What a request tells its receiver: its `state` and `severity`, the alerts that it has `named`, each as `{ job, isFiring }`,
 * and how many more it counts as firing, in `unnamed`. Slack is not told its `event`.
 */
export function readRequest(facts, request) {
  const { members, count, ...read } = READERS[request.address.kind](request, facts);
  const named = members.flatMap(({ text, isFiring }) =>
    [...text.matchAll(TITLES)].map(([, name, index]) => ({
      job: facts.alertNamed(name).jobs[index],
      isFiring,
    })),
  );
  const distinct = named.filter(({ job }, index) => named.findIndex((one) => one.job === job) === index);
  const firing = distinct.filter(({ isFiring }) => isFiring).length;
  return { ...read, named: distinct, unnamed: (count ?? firing) - firing };
}

const READERS = {
  generic({ payload }) {
    const { eventId, state, severity, alerts = [payload], truncatedAlerts = 0 } = payload;
    const members = alerts.map(({ title, state }) => ({ text: title, isFiring: state === 'ALERT' }));
    const count = members.filter(({ isFiring }) => isFiring).length + truncatedAlerts;
    return { event: eventId, state, severity, members, count };
  },
  pagerduty({ payload: { dedup_key, event_action, payload } }) {
    const state = event_action === 'trigger' ? 'ALERT' : 'OK';
    const text = readText(state, payload.summary, payload.custom_details.body);
    return { event: dedup_key, severity: payload.severity, ...text };
  },
  /** A reply follows the edit of its message, and announces what that says. */
  bot({ payload, address }, { posts }) {
    const { thread_ts } = payload;
    const edit =
      thread_ts && posts.findLast((post) => post.address === address && post.payload.ts === thread_ts);
    const { text, blocks, attachments } = edit ? edit.payload : payload;
    const [, word, title] = /\[(\w+)\] (.*)/.exec(text);
    const [severity] = /critical|error|warning/.exec(attachments[0].text);
    const body = blocks.find(({ type }) => type === 'section')?.text.text;
    return { severity, ...readText(word === 'FIRING' ? 'ALERT' : 'OK', title, body) };
  },
};

/** A group's body lists its members under headings that count them. One that the title names may lack its title there. */
function readText(state, title, body = '') {
  const members = [{ text: title, isFiring: state === 'ALERT' }];
  let [count, isFiring] = [undefined, false];
  for (const text of body.split('\n')) {
    const [heading, number, resolved] = HEADING.exec(text) ?? [];
    if (heading) [count, isFiring] = [(count ?? 0) + (resolved ? 0 : Number(number)), !resolved];
    else if (count !== undefined) members.push({ text, isFiring });
  }
  return { state, members, count };
}
