export const SECRET = 'hunter2hunter2';

/** A job concerns its event. Any other message is a scheduler's work, and concerns the destination that it names too. */
export function namesIn({ group, body }) {
  const { eventId, channel } = JSON.parse(body);
  return channel ? [eventId] : [group, ...body.split('"')];
}

/**
 * What the checker knows: what was dispatched, what each receiver saw, what the operator did, and which faults
 * were injected. Nothing here comes from the product's records. A lane is one event at one destination.
 */
export class Facts {
  problems = [];
  trace = [];
  lanes = new Map();
  /** Every request, in order of arrival. */
  posts = [];
  /** Things that lasted a while, as `{ kind, destination, from, to }`. */
  spells = [];
  /** The injected faults, as `{ at, invocation, names }`. */
  faults = [];
  turnsLost = 0;
  /** When Lambda last went on, after it had stopped taking messages. */
  stalledUntil = 0;
  mutes = [];
  /** Fields that some destinations have in this run, by id. */
  extras = {};

  constructor(settings) {
    this.settings = settings;
  }

  lane(destination, eventId) {
    const name = `${destination}/${eventId}`;
    if (!this.lanes.has(name)) this.lanes.set(name, { name, destination, eventId, jobs: [], posts: [] });
    return this.lanes.get(name);
  }

  note(text) {
    this.trace.push(`${new Date(Date.now()).toISOString().slice(11, 23)} ${text}`);
  }

  broke(promise, text) {
    this.problems.push(`${promise}: ${text}`);
    this.note(`BROKEN ${promise}: ${text}`);
  }

  faulted(invocation) {
    this.faults.push({ at: Date.now(), invocation, names: new Set(invocation.messages?.flatMap(namesIn)) });
  }

  /** The faults that can touch an event at a destination. */
  faultsOf({ destination, eventId }) {
    return this.faults.filter(({ names }) => names.has(eventId) || names.has(destination));
  }

  /** The faults that may have ended a worker while it held an event's message group. */
  crashesOf({ eventId }) {
    return this.faults.filter(({ invocation }) => invocation.groups?.includes(eventId));
  }

  /** How many invocations died of these faults. */
  deaths(faults = this.faults) {
    const hasDied = ({ groups, endedAt }) => groups && endedAt === undefined;
    return new Set(faults.map(({ invocation }) => invocation).filter(hasDied)).size;
  }

  /** Returns a function that ends the spell. */
  begin(kind, destination) {
    const spell = { kind, destination, from: Date.now(), to: Infinity };
    this.spells.push(spell);
    return () => {
      spell.to = Math.min(spell.to, Date.now());
    };
  }

  end(kind, destination) {
    for (const spell of this.spellsOf(destination, kind)) spell.to = Math.min(spell.to, Date.now());
  }

  spellsOf(destination, ...kinds) {
    return this.spells.filter((spell) => spell.destination === destination && kinds.includes(spell.kind));
  }

  /** Whether a spell of one of these kinds touched the time between `from` and `to`. */
  had(destination, kinds, from, to = Date.now()) {
    return this.spellsOf(destination, ...kinds).some((spell) => spell.from <= to && spell.to >= from);
  }

  postsTo(destination) {
    return this.posts.filter(({ to }) => to === destination);
  }

  /** Returns one post for each notification that a request names. */
  posted(request) {
    const named = [...new Set(JSON.stringify(request.payload).match(/\[\w+\] \w+#\d+/g))];
    const isDigest = /^\d+ notification/.test(request.payload.text);
    // The plain form follows, and the two are one attempt.
    const isFirstForm = request.status === 400 && !isDigest && request.payload.blocks !== undefined;
    return named.map((name) => {
      const [, word, eventId, index] = /\[(\w+)\] (\w+)#(\d+)/.exec(name);
      const lane = this.lane(request.to, eventId);
      const post = {
        ...request,
        request,
        named,
        isDigest,
        isFirstForm,
        lane,
        index: Number(index),
        state: word === 'FIRING' ? 'ALERT' : 'OK',
      };
      this.note(`POST ${lane.name} #${index} ${post.state} ${post.status}${isDigest ? ' in a digest' : ''}`);
      lane.posts.push(post);
      this.posts.push(post);
      return post;
    });
  }

  /** The mutes that cover a lane. `from` and `to` are the widest that each may have lasted, and `sure` the narrowest. */
  mutesOf({ destination, alertId }) {
    return this.mutes.filter(
      (mute) => (mute.destinationId ?? destination) === destination && mute.alertId === alertId,
    );
  }
}

/** An invocation that met no fault and has ended has no excuse for not recording its requests. */
export const isRecorded = ({ invocation, isFirstForm }) =>
  invocation.isClean && invocation.endedAt !== undefined && !isFirstForm;
export const isKnownDelivered = (post) => post.status === 200 && isRecorded(post);
/** What the sender must take for a failure, also where the receiver took the request and never answered. */
export const hasFailed = ({ status }) => status !== 200;
export const isRefusal = ({ status }) => status >= 400 && status < 500 && status !== 429;
