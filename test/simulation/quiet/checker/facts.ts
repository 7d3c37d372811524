import { Facts } from '../../checker/facts.js';
import { FALLBACK } from '../destinations.js';
import { DUE_MS } from './delays.js';
import { isLeftOut } from './jobs.js';
import { readRequest } from './read.js';

/**
 * What the checker knows of holding back. An alert has `jobs`, one for each change that its sender told of. A job's
 * `opener` is the firing that began its incident, and `next` is the job after it. Each of an alert's `gaps` is a payload
 * that left it out while it fired, with the one that listed it again as `next`.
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

  /** Begins or ends a gap. */
  toggled(alert) {
    const word = { alert, name: `the gap in ${alert.name}`, startedAt: Date.now(), last: alert.jobs.at(-1) };
    this.note(`send ${alert.name} ${isLeftOut(alert) ? 'listed again' : 'left out'}`);
    if (isLeftOut(alert)) alert.gaps.at(-1).next = word;
    else alert.gaps.push(word);
    return word;
  }

  accepted(job) {
    job.acceptedAt = Date.now();
  }

  /** Returns a function for when the call has returned. */
  saving(id, version) {
    const earlier = this.versions.get(id) ?? [];
    const saved = { ...version, from: Date.now(), to: Infinity };
    this.versions.set(id, [...earlier, saved]);
    return () => {
      saved.savedAt = Date.now();
      if (earlier.length > 0) earlier.at(-1).to = Date.now();
    };
  }

  faulted(invocation) {
    super.faulted(invocation);
    this.note(`fault ${[...new Set(invocation.groups)].join(' ').slice(0, 200)}`);
  }

  posted(request) {
    const post = { ...request, ...readRequest(this, request) };
    // PagerDuty's extra resolve before a new incident has no list of members.
    if (post.named.length === 0 && post.state === 'OK' && post.address.kind === 'pagerduty')
      post.named = this.posts
        .findLast(({ event }) => event === post.event)
        .named.map(({ job }) => ({ job, isFiring: false }));
    const { address, form, status, state, severity, event = '', named, unnamed, ts = '' } = post;
    const names = named.map(({ job, isFiring }) => `${isFiring ? '+' : '-'}${job.name}`).slice(0, 8);
    post.name = `the ${form} to ${address.name} at ${this.timeOf(post.at)}`;
    this.note(
      `POST ${address.name} ${status} ${form} ${ts} ${event.slice(0, 18)} ${state} ${severity} ${names.join(' ')} ${unnamed || ''}`,
    );
    if (named.length > 0) this.posts.push(post);
    else this.broke('grouped', `${post.name} names nobody`);
  }

  alertNamed(name) {
    return this.alerts[name.slice(1) - 1];
  }

  /** Whether a request's destination may have had another address, between then and a given time. */
  hasMoved({ to, address, at }, until) {
    return this.versions
      .get(to)
      .some((one) => one.address !== address && one.from <= until && one.to + DUE_MS > at);
  }

  isAtFormer({ to, address, at }) {
    return !this.versions.get(to).some((one) => one.address === address && at < one.to + DUE_MS);
  }

  wasSaved(ids, from, to) {
    return ids
      .flatMap((id) => this.versions.get(id))
      .some((one) => one.from <= to && from <= (one.savedAt ?? Infinity));
  }

  /** The destinations that senders and rules name. */
  targets() {
    return [...this.versions.keys()].filter((id) => id !== FALLBACK.id && !this.present(id).rules);
  }

  fallingBack() {
    return this.targets().filter((id) => this.present(id).fallbackId);
  }

  present(id) {
    return this.versions.get(id).at(-1);
  }

  addressesOf(id) {
    return [...new Set(this.versions.get(id)?.flatMap(({ address }) => address ?? []))];
  }
}
