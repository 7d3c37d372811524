import { Queue } from './queue.js';

const FIRST_SEQUENCE = 18_800_000_000_000_000_000n;
const isVisible = ({ hiddenUntil }) => hiddenUntil <= Date.now();

/** SQS FIFO, with the answers that were recorded from AWS where they differ from its guide. */
export class Fifo extends Queue {
  #groups = new Map();
  /** Groups whose head is visible. Those that were never received are served first. */
  #fresh = new Set();
  #returning = new Set();
  #seen = new Map();
  #count = 0n;
  #redrive;

  /** `redrive` is `{ to, maxReceiveCount }`. */
  constructor(redrive) {
    super();
    this.#redrive = redrive;
  }

  get messages() {
    return [...this.#groups.values()].flatMap(({ messages }) => messages);
  }

  /** The first message of each group that could be received now. */
  get heads() {
    return [...this.#fresh, ...this.#returning].map(({ messages }) => messages[0]);
  }

  send({ MessageBody: body, MessageGroupId: name, MessageDeduplicationId: deduplicationId, ...rest }) {
    const isValid = (id) => /^[!-~]{1,128}$/.test(id ?? '');
    if (!isValid(name) || !isValid(deduplicationId) || rest.DelaySeconds !== undefined) return false;
    const key = `${name} ${deduplicationId}`;
    if (Date.now() - this.#seen.get(key) < 300_000) return true;
    this.#seen.set(key, Date.now());
    if (!this.#groups.has(name)) this.#groups.set(name, { messages: [], wasReceived: false });
    const group = this.#groups.get(name);
    group.messages.push({
      id: rest.id ?? this.newId(),
      sequence: String(FIRST_SEQUENCE + ++this.#count),
      body,
      group: name,
      deduplicationId,
      chain: rest.chain,
      sentAt: Date.now(),
      receives: 0,
      hiddenUntil: 0,
    });
    this.#offer(group);
  }

  /** Takes a message as another queue held it. */
  restore({ hiddenUntil, ...message }) {
    this.send({
      MessageBody: message.body,
      MessageGroupId: message.group,
      MessageDeduplicationId: message.deduplicationId,
    });
    const stored = Object.assign(this.#groups.get(message.group).messages.at(-1), message);
    this.#count = BigInt(message.sequence) - FIRST_SEQUENCE + 1000n;
    this.hideFor(stored, Math.max(0, hiddenUntil - Date.now()) / 1000);
  }

  receive(most, visibilitySeconds) {
    const received = [];
    for (const groups of [this.#fresh, this.#returning]) {
      for (const group of groups) {
        // The visible start of a group is served, even while a later message of it is hidden.
        for (const message of [...group.messages]) {
          if (received.length === most || !isVisible(message)) break;
          if (message.receives >= this.#redrive?.maxReceiveCount) this.deadLetter(message);
          else received.push(this.lend(message, visibilitySeconds));
          group.wasReceived = true;
        }
        if (!group.messages[0] || !isVisible(group.messages[0])) groups.delete(group);
        if (received.length === most) return received;
      }
    }
    return received;
  }

  /** The message keeps its id, which also becomes its deduplication id. */
  deadLetter(message) {
    this.#move(message, this.#redrive.to, message.id);
  }

  /** The console's redrive: a new id and send time. */
  redriveTo(queue) {
    const moved = this.messages.filter(isVisible);
    for (const message of moved) this.#move(message, queue);
    return moved.length;
  }

  reveal(message) {
    this.#offer(this.#groups.get(message.group));
  }

  remove(message) {
    const group = this.#groups.get(message.group);
    group.messages.splice(group.messages.indexOf(message), 1);
    if (group.messages.length === 0) this.#groups.delete(message.group);
    this.#fresh.delete(group);
    this.#returning.delete(group);
    this.#offer(group);
  }

  #move(message, to, id) {
    this.drop(message);
    to.send({
      MessageBody: message.body,
      MessageGroupId: message.group,
      MessageDeduplicationId: message.id,
      id,
    });
  }

  #offer(group) {
    if (!group.messages[0] || !isVisible(group.messages[0])) return;
    (group.wasReceived ? this.#returning : this.#fresh).add(group);
    this.onChange();
  }
}
