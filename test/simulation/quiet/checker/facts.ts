import { Facts } from '../../checker/facts.js';
import { readRequest } from './read.js';

/**
 * What the checker knows of holding back. An alert has `jobs`, one for each change that its sender told of. A job's
 * `opener` is the firing that began its incident, and `next` is the job after it.
 */
export class QuietFacts extends Facts {
  startedAt = Date.now();
  alerts = [];
  inhibitions = [];
  /** What each destination has been saved as, oldest first. Each may have been stored between its `from` and its `to`. */
  versions = new Map();
  /** What `alerts()` gave, as `{ at, listed }`. */
  looks = [];

  timeOf(time) {
    return new Date(time).toISOString().slice(11, 23);
  }

  sent({ alert, state, severity }) {
    const { jobs } = alert;
    const last = jobs.at(-1);
    const name = `${alert.name}#${jobs.length}`;
    const job = { alert, name, state, severity, index: jobs.length, startedAt: Date.now(), last };
    job.opener = last?.state === 'ALERT' ? last.opener : job;
    if (last) last.next = job;
    jobs.push(job);
    this.note(`send ${name} ${state} ${severity}`);
    return job;
  }

  accepted(job) {
    job.acceptedAt = Date.now();
  }

  /** Returns a function for when the call has returned. */
  saving(id, version) {
    const earlier = this.versions.get(id) ?? [];
    this.versions.set(id, [...earlier, { ...version, from: Date.now(), to: Infinity }]);
    return () => {
      if (earlier.length > 0) earlier.at(-1).to = Date.now();
    };
  }

  faulted(invocation) {
    super.faulted(invocation);
    this.note(`fault ${[...new Set(invocation.groups)].join(' ').slice(0, 200)}`);
  }

  posted(request) {
    const post = { ...request, ...readRequest(this, request) };
    const { address, form, status, state, severity, event, named, ts = '' } = post;
    const names = named.map(({ job, isFiring }) => `${isFiring ? '+' : '-'}${job.name}`).slice(0, 8);
    post.name = `the ${form} to ${address.name} at ${this.timeOf(post.at)}`;
    this.note(
      `POST ${address.name} ${status} ${form} ${ts} ${event} ${state} ${severity} ${names.join(' ')}`,
    );
    this.posts.push(post);
  }

  present(id) {
    return this.versions.get(id).at(-1);
  }

  addressesOf(id) {
    return [...new Set(this.versions.get(id)?.flatMap(({ address }) => address ?? []))];
  }
}
