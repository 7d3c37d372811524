import { hasFailed, isKnownDelivered, isRecorded } from './facts.js';

const MUTE_MS = 5000;
const JITTER_MS = 200;
/** How long a replay may be in the queue. */
const QUEUED_MS = 120_000;

/** In order, once, and nothing that an operator has dropped. It runs for each request, as it arrives. */
export function checkRequest(facts, post) {
  const { lane, index } = post;
  const earlier = lane.posts.slice(0, -1);
  const name = `${lane.name} #${index}`;

  // Replaying everything is the one exception to order, and even that never goes behind a delivery.
  const floor = facts.had(lane.destination, ['replayAll'], 0) ? earlier.filter(isKnownDelivered) : earlier;
  const later = floor.find((other) => other.index > index);
  if (later) facts.broke('order', `${name} was sent after #${later.index}`);
  const underWay = earlier.find((other) => other.endedAt > post.at && other.invocation.isClean);
  if (underWay) facts.broke('order', `${name} was sent while #${underWay.index} was under way`);

  // A digest keeps its members, whatever has happened since its first request may have begun.
  const isDigestAgain = post.isDigest && facts.faults.length > 0;
  const repeats = earlier.filter((other) => other.index === index);
  const lastTry = repeats.findLast(({ isDigest }) => !isDigest);
  // Replaying everything gives a new key to whatever follows one that was undelivered.
  const isPassed =
    facts.had(lane.destination, ['replayAll'], lastTry?.at - QUEUED_MS) &&
    index > 0 &&
    !floor.some((other) => other.index === index - 1 && other.at < lastTry?.at);
  if (!post.isDigest && lastTry && lastTry.key !== post.key && !isPassed)
    facts.broke('once', `${name} changed its key`);
  if (
    post.isDigest &&
    facts.posts.some(({ key, named }) => key === post.key && String(named) !== String(post.named))
  )
    facts.broke('once', `a digest with ${name} changed its members`);
  if (repeats.some(isKnownDelivered)) facts.broke('once', `${name} was repeated without cause`);

  const wasHeldBefore = ({ from }) =>
    repeats.some(
      (other) =>
        hasFailed(other) &&
        isRecorded(other) &&
        other.invocation.endedAt < from &&
        !facts.had(lane.destination, ['absent'], other.at, other.invocation.endedAt),
    );
  const isDropped = (kind) =>
    facts
      .spellsOf(lane.destination, kind)
      .some((spell) => spell.to < post.invocation.startedAt && wasHeldBefore(spell));
  if (isDropped('discarded')) facts.broke('discard', `${name} was sent after it was discarded`);
  if (isDropped('deleted') && !facts.had(lane.destination, ['replay', 'replayAll'], 0))
    facts.broke('delete', `${name} was sent unasked to a new destination with the old one's id`);

  if (
    post.state === 'ALERT' &&
    !isDigestAgain &&
    facts.mutesOf(lane).some(({ sure }) => post.at > sure.from + MUTE_MS && post.at < sure.to)
  )
    facts.broke('mute', `${name} was sent while it was muted`);

  const gapMs = 1000 * facts.extras[lane.destination]?.rateLimit?.perSeconds;
  const previous = facts.postsTo(lane.destination).findLast(({ request }) => request !== post.request);
  if (post.at - previous?.at < gapMs - JITTER_MS && !previous.isFirstForm)
    facts.broke('pace', `${name} came too soon after the last`);

  const pause = facts
    .postsTo(lane.destination)
    .find(
      (other) =>
        other.status === 429 &&
        isRecorded(other) &&
        post.at > other.endedAt + 4000 &&
        post.at < other.endedAt + other.retryAfter * 1000,
    );
  if (pause && !facts.had(lane.destination, ['enable', 'edit', 'mended', 'absent'], pause.at))
    facts.broke('pause', `${name} was sent during the ${pause.retryAfter} s that its receiver asked for`);
}
