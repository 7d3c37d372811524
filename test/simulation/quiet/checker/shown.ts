import { isRefusal } from '../../checker/facts.js';
import { canBeEdited } from '../../incidents/checker/displays.js';
import { remembered } from './calendar.js';
import { firingIn } from './jobs.js';

const threadOf = ({ payload, ts }) => payload.thread_ts ?? payload.ts ?? ts;
/** A message whose edit is refused counts as gone. */
const isGone = (post) => post.form === 'edit' && isRefusal(post);
export const isTaken = (post) => post.isAccepted || (isGone(post) && post.state === 'OK');

/** What each destination's people have been shown, over time. */
export class Shown {
  #facts;

  constructor(facts) {
    this.#facts = facts;
    nameThreads(facts);
    /** A destination's requests, but for those that close a former address or an earlier message. */
    this.sent = remembered((id) => {
      const latest = new Map();
      return facts.postsTo(id).filter((post) => {
        const { event, form, state, isAccepted } = post;
        if (state === 'ALERT' && isAccepted) latest.set(event, threadOf(post));
        if (state === 'ALERT') return true;
        return form === 'message' ? !facts.isAtFormer(post) : threadOf(post) === latest.get(event);
      });
    });
    /** Those that it took. */
    this.taken = remembered((id) => this.sent(id).filter(isTaken));
  }

  /** The last request of each event that is open at a destination, the latest first. */
  open(id, at) {
    const last = new Map(this.taken(id).flatMap((post) => (post.at <= at ? [[post.event, post]] : [])));
    return [...last.values()].filter(({ state }) => state === 'ALERT').sort((a, b) => b.at - a.at);
  }

  /** The request by which an alert stands as firing there, with the job that it names. */
  firing(alert, id, at) {
    for (const post of this.open(id, at)) {
      const job = firingIn(post).find((one) => one.alert === alert);
      if (job) return { post, job };
    }
  }

  /** Whether the message of a request can still be edited at a given time. */
  isEditable(post, at) {
    const isKnown = post.form !== 'message' || canBeEdited(this.#facts, post);
    const isRefused = this.sent(post.to).some(
      (one) => one.event === post.event && one.at > post.at && one.at <= at && isGone(one),
    );
    return isKnown && !isRefused && !this.#facts.hasMoved(post, at);
  }
}

/** At Slack, a message goes on from one that names the same incident, or that has its alert as firing and is never edited. */
function nameThreads(facts) {
  const posts = facts.posts.filter(({ address }) => address.kind === 'bot');
  const last = new Map();
  for (const [index, post] of posts.entries()) {
    const isContinued = (other) => {
      const shares = (jobs, name) =>
        jobs.some((job) =>
          post.named.some((one) => one.job[name] === job[name] && one.job.opener.index >= job.opener.index),
        );
      const isEditedLater = () =>
        posts.slice(index).some(({ payload }) => payload.ts && payload.ts === threadOf(other));
      if (
        shares(
          other.named.map(({ job }) => job),
          'opener',
        )
      )
        return other.state === 'ALERT' || post.state === 'OK';
      return shares(firingIn(other), 'alert') && !isEditedLater();
    };
    const earlier =
      post.form === 'message'
        ? [...last.values()].sort((a, b) => b.at - a.at).find(isContinued)
        : posts.find(({ ts }) => ts === threadOf(post));
    post.event = earlier?.event ?? `thread ${index}`;
    const before = last.get(post.event);
    const isAside =
      post.state === 'OK' &&
      (facts.isAtFormer(post) || (post.form !== 'message' && threadOf(post) !== threadOf(before)));
    if (!before || (isTaken(post) && !isAside)) last.set(post.event, post);
  }
}
