import type { Payload } from '../../contract/items/event-record.js';
import type { LaneEntry } from '../../contract/items/scheduler.js';
import { hashOf } from '../../contract/messages/ids.js';
import { type Entry, isWaiting } from '../../policy/event/notification.js';
import { allEnded, type Read, type Table } from '../dynamo/table.js';
import { LaneItems } from '../scheduler/lanes.js';
import { ParkedItems } from './parked.js';
import { PendingItems, type PendingList } from './pending.js';

/** Stands in a claim for the worker that holds the event's message group. */
export const OWN_WORKER = 'worker';

/** One event's pending list, with its jobs and lane entries, as the worker that holds its message group reads and writes them. */
export class HeldEvent {
  readonly parked: ParkedItems;
  readonly eventKey: string;
  readonly #lists: PendingItems;
  readonly #lanes: LaneItems;
  readonly #payloads = new Map<number, Payload>();
  readonly #unstored = new Set<number>();
  #spent?: string;
  /** Absent until the list has been read or written. */
  #stored?: Read<PendingList>;

  constructor(table: Table, destinationId: string, eventKey: string) {
    this.parked = new ParkedItems(table, destinationId);
    this.eventKey = eventKey;
    this.#lists = new PendingItems(table, destinationId);
    this.#lanes = new LaneItems(table, destinationId);
  }

  get isLoaded(): boolean {
    return this.#stored !== undefined;
  }

  /** The job that was last carried or read. */
  get latestPayload(): Payload | undefined {
    return [...this.#payloads.values()].at(-1);
  }

  async load(): Promise<PendingList | undefined> {
    this.#stored = await this.#lists.get(this.eventKey);
    return this.#stored.value;
  }

  carry(position: number, payload: Payload): void {
    this.#payloads.set(position, payload);
    this.#unstored.add(position);
  }

  /** A turn is over only when its lane entry has been rewritten or deleted, so the next `save` does one or the other. */
  spend(laneKey: string): void {
    this.#spent = laneKey;
  }

  /** Keeps everyone else from sending from the stored list, until the next `save`. It throws `Busy` if they were first. */
  async claim(claimedBy: string): Promise<void> {
    const list = this.#stored?.value;
    if (list) this.#stored = await this.#lists.save(this.eventKey, { ...list, claimedBy }, this.#stored);
  }

  /** Nothing, if its item has expired. */
  async payloadOf(entry: Entry): Promise<Payload | undefined> {
    const { position } = entry;
    const known = this.#payloads.get(position);
    if (known) return known;
    // The item is where the stored list says, whatever has happened to the entry since.
    const stored = this.#stored?.value?.entries.find((other) => other.position === position) ?? entry;
    const item = await (isWaiting(stored)
      ? this.#lists.getJob(this.eventKey, entry)
      : this.parked.get(this.eventKey, position));
    if (item) this.#payloads.set(position, { job: item.job, envelope: item.envelope });
    return this.#payloads.get(position);
  }

  putJobs(entries: readonly Entry[]): Promise<void> {
    return allEnded(
      entries.map((entry) => {
        const payload = this.#payloads.get(entry.position);
        return (
          payload &&
          isWaiting(entry) &&
          this.#unstored.delete(entry.position) &&
          this.#lists.putJob(this.eventKey, entry, payload)
        );
      }),
    );
  }

  /**
   * Returns whether it wrote a lane entry. A crash can leave one too many, which its turn then deletes, but
   * never a list without one.
   */
  async save(list: Omit<PendingList, 'lanes'>, lanes: readonly LaneEntry[]): Promise<boolean> {
    const [old, spentKey] = [this.#stored?.value, this.#spent];
    this.#spent = undefined;
    const hashes = Object.fromEntries(
      lanes.map((lane) => [lane.key, hashOf(JSON.stringify(lane)).slice(0, 8)]),
    );
    const changed = lanes.filter(({ key }) => key === spentKey || hashes[key] !== old?.lanes[key]);
    await allEnded(changed.map((lane) => this.#lanes.put(lane)));
    this.#stored = await this.#lists.save(this.eventKey, { ...list, lanes: hashes }, this.#stored);

    const oldKeys = new Set([
      ...Object.keys(old?.lanes ?? {}),
      ...(spentKey === undefined ? [] : [spentKey]),
    ]);
    const stillWaits = ({ position }: Entry): boolean =>
      list.entries.some((entry) => entry.position === position && isWaiting(entry));
    await allEnded([
      ...[...oldKeys].map((key) => !(key in hashes) && this.#lanes.delete(key)),
      ...(old?.entries ?? []).map(
        (entry) => isWaiting(entry) && !stillWaits(entry) && this.#lists.deleteJob(this.eventKey, entry),
      ),
    ]);
    return changed.length > 0;
  }
}
