import { notificationIdOf } from '../../../functions/contract/messages/ids.js';
import { HEALTHY } from '../../../functions/policy/destination/health.js';
import { advance } from '../../../functions/policy/event/advance.js';
import { waitOf } from '../../../functions/policy/event/notification.js';
import { liveFirings } from '../../../functions/policy/event/pending.js';
import { requestAt } from '../../../functions/policy/event/request.js';
import { answer, frozen, HOUR, record, SECOND, SETTINGS, T } from './values.js';

export const [A, B] = ['aaaaaaaa', 'bbbbbbbb'];

const CRASH = new Error('The worker died');

/**
 * One event at one destination. It answers the questions of `advance` from its public fields, and between messages
 * keeps only what the effects have stored. All that `advance` is given is frozen.
 */
export class Driver {
  now = T;
  destinationId = 'ops';
  destination = { id: 'ops', service: 'generic' };
  place = { address: A };
  health = HEALTHY;
  isMuted = false;
  /** Where the rules send a job, if the destination is a route. */
  targets = undefined;
  /** The receiver's next answers, and then its lasting one. */
  answers = [];
  status = 200;

  record = record();
  pending = [];
  /** The title of each request, in order. */
  sent = [];
  /** What the receiver was told in each. */
  told = [];
  /** Each copy that was queued, as `TITLE to ID`. */
  copies = [];
  /** The effects of the last message, with its requests among them. */
  effects = [];

  #payloads = new Map();
  #titles = [];
  #sequence = 0;
  #event;
  #message;
  #stepsLeft = Infinity;

  constructor(fields = {}) {
    Object.assign(this, fields);
  }

  /** A title that starts with `R` is a resolve's. Jobs with the same title have the same times. */
  notification(title, { message = {}, teamId = undefined, ...envelope } = {}) {
    if (!this.#titles.includes(title)) this.#titles.push(title);
    const startTime = T + this.#titles.indexOf(title);
    const state = title.startsWith('R') ? 'OK' : 'ALERT';
    const job = {
      v: 1,
      eventId: 'e1',
      alertId: 'a1',
      teamId,
      channel: { type: 'webhook', webhookId: 'ops' },
      message: { title, body: '', state, severity: 'critical', startTime, endTime: startTime, ...message },
    };
    const sequence = ++this.#sequence;
    const position = (envelope.routedBy ?? envelope.copyOf) ? sequence : undefined;
    return {
      id: notificationIdOf(job),
      job,
      envelope: { stamp: this.now * 1000 + sequence, position, ...envelope },
      messageId: `m${sequence}`,
      sequence: String(sequence),
      receiveCount: 1,
      sentAt: this.now,
      redriven: 'no',
    };
  }

  job(title, options = {}) {
    return this.take({ kind: 'job', notification: this.notification(title, options), reason: 'unasked' });
  }

  jobs(...titles) {
    for (const title of titles) this.job(title);
    return this;
  }

  turn(purpose = 'send', rest = {}) {
    const triedAt = this.pending[0] && waitOf(this.pending[0])?.triedAt;
    const turn = { purpose, destinationId: this.destinationId, eventKey: 'key', triedAt, ...rest };
    return this.take({ kind: 'turn', turn });
  }

  set(fields) {
    return Object.assign(this, fields);
  }

  pass(seconds) {
    return this.set({ now: this.now + seconds * SECOND });
  }

  /** The next message's worker dies after this many effects and requests. */
  crashAfter(steps) {
    this.#stepsLeft = steps;
    return this;
  }

  /** The last message is received again. Meanwhile the destination may have had any of `places`. */
  again(places = [this.place]) {
    const { notification } = this.#message;
    const back = notification && { notification: { ...notification, receiveCount: 2 } };
    return this.take({ ...this.#message, ...back }, places);
  }

  /** Reads what is stored, and takes one input with all that follows from it. */
  take(input, places = undefined) {
    this.#message = input;
    this.effects = [];
    this.#event = this.stored([]);
    try {
      if (this.pending.length > 0 && (this.record.trouble || input.kind !== 'job'))
        this.#apply({ kind: 'read', record: this.record, pending: this.pending });
      let question = this.#apply(input);
      if (places && this.#event.pending.length > 0) this.#apply({ kind: 'cameBack', places });
      for (let asked = 0; question; asked++) {
        if (asked > 100) throw new Error('The questions do not end');
        const next = this.#answer(question);
        question = next && this.#apply(next);
      }
    } catch (error) {
      if (error !== CRASH) throw error;
    }
    this.#stepsLeft = Infinity;
    return this;
  }

  /** One call of `advance` on what is stored. Nothing is performed. */
  step(input) {
    return advance(frozen(this.stored()), frozen(input), this.now);
  }

  stored(pending = this.pending) {
    const { destinationId, record } = this;
    const ids = { destinationId, eventKey: 'key', groupId: 'e1' };
    return { ...ids, settings: SETTINGS, record, pending, reason: 'none', failures: [] };
  }

  get incident() {
    return this.record.incident;
  }

  get owed() {
    return this.incident.owed.map((one) => `${one.kind} ${one.address ?? one.id}`);
  }

  get waiting() {
    return this.pending.map(({ title, status }) => `${title} ${status.kind}`);
  }

  get history() {
    return this.record.recent.map(({ title, outcome }) => `${title} ${outcome}`);
  }

  of(kind) {
    return this.effects.filter((effect) => effect.kind === kind);
  }

  /** The last message's effects of these kinds, in order. */
  order(...kinds) {
    return this.effects.map(({ kind }) => kind).filter((kind) => kinds.includes(kind));
  }

  #apply(input) {
    const { event, effects, question } = advance(frozen(this.#event), frozen(input), this.now);
    for (const effect of effects) this.#perform(effect);
    this.#event = event;
    return question;
  }

  #perform(effect) {
    // The list is written beside the other steps.
    if (effect.kind !== 'list' && this.#stepsLeft-- <= 0) throw CRASH;
    this.effects.push(effect);
    if (effect.kind === 'save') this.record = effect.record;
    if (effect.kind === 'store') this.pending = effect.held.pending;
    if (effect.kind === 'keep' && effect.payload) this.#payloads.set(effect.entry.position, effect.payload);
    if (effect.kind !== 'copy') return;
    const title = effect.of.title ?? effect.of.job.message.title;
    for (const to of effect.to) this.copies.push(`${title} to ${effect.envelope.closes?.address ?? to}`);
  }

  #answer({ kind, entry, alertKeys }) {
    const { destination, place, health, now } = this;
    if (kind === 'sweep') return alertKeys && { kind: 'swept' };
    if (kind === 'match') return { kind: 'matched', entry, targets: this.targets, revision: 'r1' };
    if (kind === 'facts') {
      const covered = this.isMuted ? liveFirings(this.#event) : [];
      const holds = new Map(
        covered.map(({ position }) => [
          position,
          { kind: 'mute', id: 'm', cause: 'mute/m', until: T + HOUR },
        ]),
      );
      return {
        kind,
        destination,
        revision: 'r1',
        health,
        place,
        holds,
        options: new Map(),
        groupings: new Map(),
        owner: this.owner,
      };
    }
    this.#perform({ kind: 'request' });
    const outcome = answer(this.answers.shift() ?? this.status);
    const attempted = { outcome, place, startedAt: now, at: now, revision: 'r1', isPlain: false };
    if (kind === 'closeOld') {
      this.sent.push('the old resolve');
      return { kind: 'closedOld', entry, attempted };
    }
    const { job, story, ...known } = requestAt(
      this.#event.record,
      entry,
      this.#payloads.get(entry.position),
      place,
    );
    this.sent.push(entry.title);
    this.told.push({ ...job.message, ...story });
    const hasMessage = place.keeps === 'message' && outcome.kind === 'delivered';
    const reference = hasMessage ? (known.reference ?? { ts: entry.title }) : undefined;
    return { kind: 'outcome', entry, attempted: { ...attempted, reference }, health, random: 0 };
  }
}
