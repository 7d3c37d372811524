import { Facts } from '../../checker/facts.js';
import { between } from '../../clock.js';
import { saidBy } from '../said.js';
import { LISTED_MS } from './due.js';

/** An edit takes effect within this. */
export const EDIT_MS = 5000;

/**
 * What the checker knows of incidents. A *stream* is what one sender says of one event, and its *entries* are the
 * destinations that it sends to. A *post* is one notification in one request.
 */
export class IncidentFacts extends Facts {
  streams = new Map();
  /** What each destination has been saved as, oldest first. */
  versions = new Map();
  /** The requests that carried a test message. */
  tests = [];
  /** Has the checker look at the list of alerts at a given time. */
  lookAt = () => {};

  stream(fields) {
    this.streams.set(fields.name, { ...fields, jobs: [], posts: [] });
    return this.streams.get(fields.name);
  }

  /** `isNew` marks a firing that begins an incident. */
  sent(stream, fields) {
    const { jobs, name, entries } = stream;
    const isNew = fields.state === 'ALERT' && jobs.at(-1)?.state !== 'ALERT';
    jobs.push({ isNew, ...fields, index: jobs.length, startedAt: Date.now() });
    this.note(
      `send ${name}#${jobs.length - 1} ${fields.state} ${fields.severity} to ${entries}${fields.isByHand ? ' by hand' : ''}`,
    );
    return jobs.at(-1);
  }

  accepted(job) {
    job.acceptedAt = Date.now();
    // While the list changes, and when it must have.
    for (const ms of [between(1, 150), LISTED_MS]) this.lookAt(Date.now() + ms);
  }

  saved(id, version) {
    const earlier = this.versions.get(id) ?? [];
    if (earlier.length > 0) earlier.at(-1).to = Date.now() + EDIT_MS;
    this.versions.set(id, [...earlier, { ...version, from: Date.now(), to: Infinity }]);
    this.note(`save ${id} ${JSON.stringify(version)}`);
  }

  posted(request) {
    const { address, form, status, ts } = request;
    const said = saidBy(request);
    if (said.length === 0) this.tests.push(request);
    for (const { name, index, state } of said) {
      const stream = this.streams.get(name);
      const job = jobOf(stream, index, state, request);
      const post = { ...request, stream, job, state, name: `${name}#${job?.index} at ${address.name}` };
      this.note(`POST ${post.name} ${state} ${status} ${form} ${ts ?? ''}`);
      if (!job && state === 'ALERT')
        this.broke('heartbeat', `${name} paged ${address.name} while its beats went on`);
      if (!job) continue;
      stream.posts.push(post);
      this.posts.push(post);
    }
  }

  present(id) {
    return this.versions.get(id).at(-1);
  }

  /** The versions that may have been in force at some time between `from` and `to`. */
  inForce(id, from = 0, to = Infinity) {
    return (this.versions.get(id) ?? []).filter((version) => version.from <= to && version.to >= from);
  }

  addressesOf(id, from) {
    return [...new Set(this.inForce(id, from).flatMap(({ address }) => address ?? []))];
  }

  streamsOf(eventId) {
    return [...this.streams.values()].filter((stream) => stream.eventId === eventId);
  }

  isShared({ eventId }) {
    return this.streamsOf(eventId).length > 1;
  }

  /** The words of a stream's source that were not answered with a 200. */
  refusalsOf({ sourceId }) {
    return [...this.streams.values()]
      .flatMap((stream) => (stream.sourceId === sourceId ? stream.words : []))
      .filter(({ isTaken }) => !isTaken);
  }

  wasMuted({ eventId }) {
    return this.mutes.some(({ alertId }) => alertId === eventId);
  }
}

function jobOf({ jobs, source }, index, state, { address, payload }) {
  // A heartbeat's title has no number, so it is taken for the latest that fits.
  const named = jobs[index] ?? jobs.findLast((one) => one.state === state);
  if (state === 'ALERT' || named?.state !== 'ALERT') return named;
  // A resolve by hand, or at a lease's end, has its firing's title. So may PagerDuty's extra resolve before a new incident.
  const end = jobs.slice(index).find((one) => one.state === 'OK');
  const isByHand =
    end?.isByHand && (address.kind !== 'pagerduty' || JSON.stringify(payload).includes(end.reason));
  return isByHand || source === 'prometheus' ? (end ?? named) : named;
}

/** Whether each of a stream's jobs is one notification. Beats and leases only imply theirs. */
export const hasExactJobs = ({ source }) => source !== 'heartbeat' && source !== 'prometheus';

/** The firing that began the incident of a job. */
export const openerOf = ({ jobs }, job) => jobs.findLast(({ isNew, index }) => isNew && index <= job.index);

/** Whether the sender had not yet ended a firing's incident, or begun the next. */
export const isLive = ({ jobs }, job, at) =>
  !jobs
    .slice(job.index + 1)
    .some(({ state, isNew, startedAt }) => (state === 'OK' || isNew) && startedAt <= at);
