import { notificationIdOf } from '../../functions/contract/ids.js';

export const SECRET = 'hunter2hunter2';

/** Watches from outside, and notes each broken promise. A lane is one event at one destination. */
export class Witness {
  problems = [];
  trace = [];
  lanes = new Map();
  /** Destinations for which an operator chose to replay everything: the one exception to order. */
  replayedAll = new Set();
  #posts = [];
  #heldOrSuperseded = new Set();

  lane(destination, eventId) {
    const name = `${destination}/${eventId}`;
    if (!this.lanes.has(name)) this.lanes.set(name, { name, destination, jobs: [], posts: [], failed: -1 });
    return this.lanes.get(name);
  }

  note(text) {
    this.trace.push(`${new Date(Date.now()).toISOString().slice(14, 23)} ${text}`);
  }

  exposed(where, text) {
    if (text.includes(SECRET)) this.problems.push(`secrets: one reached ${where}`);
  }

  stored(table, { pk, data }) {
    if (table !== 'destinations') this.exposed(`the ${table} table`, data.S);
    if (!pk.S.startsWith('event#')) return;
    for (const [id, , ending] of JSON.parse(data.S).recent)
      if (ending !== 'delivered') this.#heldOrSuperseded.add(id);
  }

  swallowed(body, original) {
    if (body !== original && JSON.parse(body).delivery.replay)
      this.problems.push('kept: SQS swallowed a replay as a duplicate');
  }

  deadLettered({ body }) {
    this.#heldOrSuperseded.add(notificationIdOf(JSON.parse(body)));
  }

  posted({ destination, payload, ...rest }) {
    const lane = this.lane(destination, payload.eventId);
    const post = { ...rest, lane, index: Number(payload.title), state: payload.state };
    this.note(`POST ${lane.name} #${post.index} ${post.state} ${post.isAccepted ? 'accepted' : 'failed'}`);
    const floor = this.replayedAll.has(destination) ? lane.posts.filter(isKnownDelivered) : lane.posts;
    const later = floor.find(({ index }) => index > post.index);
    if (later) this.problems.push(`order: ${lane.name} #${post.index} was sent after #${later.index}`);
    const unfinished = lane.jobs
      .slice(0, post.index)
      .findIndex((_, index) => !this.#isAccountedFor(lane, index));
    if (unfinished >= 0) this.problems.push(`order: ${lane.name} #${post.index} overtook #${unfinished}`);
    for (const earlier of lane.posts.filter(({ index }) => index === post.index)) {
      if (earlier.key !== post.key) this.problems.push(`once: ${lane.name} #${post.index} changed its key`);
      if (isKnownDelivered(earlier))
        this.problems.push(`once: ${lane.name} #${post.index} was repeated without cause`);
    }
    lane.posts.push(post);
    this.#posts.push(post);
  }

  /** An invocation that met no fault has no excuse for not recording its attempts. */
  ended(turn) {
    turn.isRecorded = turn.isClean;
    for (const post of this.#posts)
      if (post.turn === turn && turn.isClean && !post.isAccepted)
        post.lane.failed = Math.max(post.lane.failed, post.index);
  }

  /** The lanes whose latest recorded failure has not been followed by a delivery. */
  undelivered() {
    return [...this.lanes.values()].filter(
      ({ failed, posts }) => failed >= 0 && !posts.some((post) => post.isAccepted && post.index >= failed),
    );
  }

  #isAccountedFor({ jobs, posts }, index) {
    return (
      this.#heldOrSuperseded.has(jobs[index].id) ||
      posts.some((post) => post.isAccepted && post.index === index)
    );
  }

  /** For when every receiver has long been well. */
  checkEnd() {
    for (const { name, jobs, posts } of this.lanes.values()) {
      const last = posts.findLast(({ isAccepted }) => isAccepted);
      const vanished = jobs.findIndex((_, index) => !this.#isAccountedFor({ jobs, posts }, index));
      if (vanished >= 0) this.problems.push(`kept: ${name} #${vanished} vanished`);
      if (jobs.length > 0 && last?.index !== jobs.length - 1)
        this.problems.push(`kept: ${name} ended at #${last?.index}, not #${jobs.length - 1}`);
      const source = this.lanes.get(name.replace(/^backup\//, 'pager/'));
      if (jobs.length === 0 && last?.state === 'ALERT' && source?.jobs.at(-1).state === 'OK')
        this.problems.push(`kept: ${name} was left firing`);
    }
  }
}

function isKnownDelivered({ isAnswered, turn }) {
  return isAnswered && turn.isRecorded;
}
