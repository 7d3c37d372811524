import { isRefusal } from '../../checker/facts.js';

/**
 * What the receivers show after all requests so far. A *display* is open while it has `firings`. It is a PagerDuty
 * incident, a generic receiver's event, a Slack bot's message, or a chat's last word on an event.
 * `onClose` gets each resolve, with the firings that it closes.
 */
export function openDisplays(facts, onClose = () => {}) {
  const displays = new Map();
  const at = ({ address }, key) => {
    const name = `${address.name} (${key})`;
    if (!displays.has(name)) displays.set(name, { name, address, firings: [] });
    return displays.get(name);
  };
  for (const post of facts.posts) {
    const { payload, form, stream, job } = post;
    const word = at(post, payload.dedup_key ?? payload.eventId ?? stream.eventId);
    const message =
      (form === 'edit' || canBeEdited(facts, post)) && at(post, `message ${payload.ts ?? post.ts}`);
    if (form === 'edit' && isRefusal(post)) message.isGone = true;
    if (!post.isAccepted) continue;
    if (post.state === 'ALERT') {
      if (form !== 'reply') (message || word).firings.push(post);
      continue;
    }
    // An edit or a reply is made higher up in the channel, so it says nothing of a firing that came after its resolve.
    const isEarlier = (one) =>
      one.stream === stream
        ? one.job.index < job.index
        : one.at < job?.startedAt || one.at < message?.firings?.[0]?.at;
    const isLastWord = (form !== 'edit' && form !== 'reply') || word.firings.every(isEarlier);
    for (const display of [message, isLastWord && word])
      if (display) onClose(post, display.firings.splice(0));
  }
  return [...displays.values()].filter(({ firings }) => firings.length > 0);
}

/** Not if Slack's answer was lost, or the worker met a fault before it could record it. An edit shows that it could. */
export function canBeEdited(facts, { ts, form, at, invocation, address }) {
  const hasDied = invocation.endedAt === undefined;
  const metFault =
    !invocation.isClean &&
    (hasDied || facts.faults.some((fault) => fault.invocation === invocation && fault.at >= at));
  const isEdit = (post) => post.form === 'edit' && post.address === address && post.payload.ts === ts;
  return ts !== undefined && form === 'message' && (!metFault || facts.posts.some(isEdit));
}
