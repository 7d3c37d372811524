import { isKnownDelivered } from '../../checker/facts.js';
import { SEVERITIES } from '../../checker/listed.js';
import { openDisplays } from './displays.js';
import { hasExactJobs, isLive, openerOf } from './facts.js';
import { checkResends } from './leases.js';
import { checkNewIncident, checkNotEarly } from './overdue.js';
import { getsAll, hasOneWay, waysOf } from './ways.js';

/** Looks back over every request: where it went, its order, its repeats, and what it closed. */
export function checkRequests(facts) {
  for (const stream of facts.streams.values())
    for (const [index, post] of stream.posts.entries()) {
      // PagerDuty's extra resolve before a new incident may carry that one's title.
      if (post.state !== post.job.state) continue;
      const earlier = stream.posts
        .slice(0, index)
        .filter((other) => other.address === post.address && other.state === other.job.state);
      checkWay(facts, post);
      // A fault can keep a replica's late firing more than two minutes from its resolve, and it then counts as new.
      if (!hasExactJobs(stream) || (stream.source && facts.faults.length > 0)) continue;
      checkOrder(facts, post, earlier);
      checkOnce(facts, post, earlier);
      if (stream.lagMs) (post.state === 'OK' ? checkNotEarly : checkNewIncident)(facts, post, earlier);
    }
  for (const stream of facts.streams.values())
    if (stream.source === 'prometheus') checkResends(facts, stream);
  openDisplays(facts, (resolve, firings) => {
    checkNotLive(facts, resolve, firings);
    checkDetails(facts, resolve, firings);
  });
}

function checkWay(facts, { stream, job, state, to, at, name }) {
  if (state !== 'ALERT' || facts.isShared(stream) || stream.source === 'heartbeat') return;
  if (!waysOf(facts, stream, [job], job.startedAt, at).includes(to))
    facts.broke('route', `${name} went where no rule or fallback sends it`);
}

function checkOrder(facts, { stream, job, state, form, address, to, name }, earlier) {
  // These belong to their own message, whatever has been posted since.
  if (state === 'OK' && (form === 'edit' || form === 'reply')) return;
  // Where ways carry different parts of a stream, the destination cannot know the order of what it has not seen.
  const isWhole =
    !facts.isShared(stream) &&
    getsAll(facts, stream, to) &&
    facts.faults.length === 0 &&
    !facts.wasMuted(stream);
  if (!isWhole && !hasOneWay(facts, stream, to)) return;
  // The extra resolve comes again with a firing whose outcome is not known.
  const counts =
    state === 'OK' && address.kind === 'pagerduty' ? isKnownDelivered : (other) => other.isAccepted;
  // An address that was left, and taken up again, has a resolve on its way that may pass what the destination sends it.
  const addresses = facts.inForce(to).map((version) => version.address);
  const isBack = addresses
    .slice(addresses.indexOf(address), addresses.lastIndexOf(address))
    .some((one) => one !== address);
  // A fallback is not given a firing that a later one has superseded, so it cannot place that when a slower way brings it.
  const isFallback = stream.entries.some((id) =>
    facts.inForce(id).some(({ fallbackId }) => fallbackId === to),
  );
  const isUnheard = isFallback && !hasOneWay(facts, stream, to) && !earlier.some((one) => one.job === job);
  const cameByFallback = (other) =>
    isUnheard &&
    state === 'ALERT' &&
    other.state === 'ALERT' &&
    openerOf(stream, job) === openerOf(stream, other.job) &&
    stream.lagMs &&
    other.at < job.lastEntryAt;
  const later = earlier.find(
    (other) =>
      other.job.index > job.index &&
      counts(other) &&
      !(isBack && other.state === 'OK') &&
      !cameByFallback(other),
  );
  if (later) facts.broke('order', `${name} came after #${later.job.index}`);
}

function checkOnce(facts, { stream, job, state, form, address, to, name, key, at }, earlier) {
  if (form === 'edit') return;
  const first = earlier.findLastIndex(
    (other) => other.job === job && other.form !== 'edit' && isKnownDelivered(other),
  );
  if (first < 0) return;
  // Another way has lowered the severity since, with a firing that is older by that way.
  const isLower = (other) =>
    other.stream.eventId === stream.eventId &&
    other.address === address &&
    other.state === 'ALERT' &&
    other.at > earlier[first].at &&
    other.at < at &&
    (other.stream !== stream || other.job.index < job.index) &&
    SEVERITIES.indexOf(other.job.severity) > SEVERITIES.indexOf(job.severity);
  const hasNewKey = key !== earlier[first].key;
  if (state === 'ALERT' && hasNewKey && !hasOneWay(facts, stream, to) && facts.posts.some(isLower)) return;
  // A destination that is made a route leaves its address too, and a crash repeats an early resolve under another key.
  const isEarlyAgain =
    facts.crashesOf(stream).length > 0 &&
    facts.inForce(to, job.startedAt).some(({ rules }) => rules) &&
    hasNewKey;
  const mayBeOwedAgain =
    facts.isShared(stream) ||
    address.kind === 'bot' ||
    facts.addressesOf(to).length > 1 ||
    isEarlyAgain ||
    earlier.slice(first).some((other) => other.state === 'ALERT');
  if (state === 'ALERT' || !mayBeOwedAgain) facts.broke('once', `${name} was repeated without cause`);
}

function checkNotLive(facts, resolve, firings) {
  const live = firings.find(
    (firing) =>
      hasExactJobs(firing.stream) &&
      isKnownDelivered(firing) &&
      isLive(firing.stream, firing.job, resolve.at),
  );
  if (live)
    facts.broke(
      'closed',
      `${resolve.name} closed ${live.stream.name}#${live.job.index}, which was still firing`,
    );
}

/** A resolve with a title alone shows its firing's body, labels and severity. */
function checkDetails(facts, { stream, job, form, payload, name, address, at }, firings) {
  if (!job.isBare || facts.isShared(stream) || form === 'digest' || form === 'reply') return;
  const opener = openerOf(stream, job);
  if (!firings.some((firing) => isKnownDelivered(firing) && openerOf(stream, firing.job) === opener)) return;
  const shows = (text) => JSON.stringify(payload).includes(text);
  // PagerDuty's extra resolve before a new incident is made of that one's firing.
  const isMadeOf = ({ state, startedAt }) =>
    address.kind === 'pagerduty' && state === 'ALERT' && startedAt < at;
  const shown = [
    ...stream.jobs.slice(opener.index, job.index),
    ...stream.jobs.slice(job.index).filter(isMadeOf),
  ];
  const hasSeverity = shown.some(({ severity }) => shows(severity));
  if (!(hasSeverity && shows(`body of ${stream.name}`) && shows(`host-${stream.name}`)))
    facts.broke('details', `${name} lacks the body, labels or severity of its firing`);
}
