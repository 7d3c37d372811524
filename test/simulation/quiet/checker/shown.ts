import { remembered } from './calendar.js';
import { DUE_MS } from './delays.js';

/** What each destination's people have been shown, over time. */
export class Shown {
  constructor(facts) {
    /** The requests that a destination took. Those that close a former address or an earlier message are left out. */
    this.taken = remembered((id) => {
      const latest = new Map();
      return facts.postsTo(id).filter(({ isAccepted, event, form, ts, state, address, at }) => {
        if (!isAccepted) return false;
        if (form === 'message') latest.set(event, ts);
        const isFormer = !facts.versions
          .get(id)
          .some((one) => one.address === address && at < one.to + DUE_MS);
        return (
          !(isFormer && state === 'OK') &&
          !(state === 'OK' && form === 'edit' && ts && ts !== latest.get(event))
        );
      });
    });
  }

  /** The last request of each event that is open at a destination. */
  open(id, at) {
    const last = new Map(this.taken(id).flatMap((post) => (post.at <= at ? [[post.event, post]] : [])));
    return [...last.values()].filter(({ state }) => state === 'ALERT');
  }

  /** The request by which an alert stands as firing there, with the job that it names. */
  firing(alert, id, at) {
    for (const post of this.open(id, at)) {
      const { job } = post.named.find((one) => one.isFiring && one.job.alert === alert) ?? {};
      if (job) return { post, job };
    }
  }
}
