import type { DestinationRecord } from '../contract/api/destination.js';
import type { StoredMute } from '../contract/api/mute.js';
import type { EventRecord } from '../contract/items/event-record.js';
import { routeOf, sourceIdOf } from '../contract/messages/ids.js';
import type { HoldRules } from '../policy/hold/hold.js';
import { causeOfMute, mutesAt } from '../policy/hold/mute.js';
import { causeOfOptions, type OptionSources, type Saved } from '../policy/hold/options.js';
import { activeMutes } from '../policy/hold/silence.js';
import type { Primable } from '../store/dynamo/shared-item.js';
import type { Read, Table } from '../store/dynamo/table.js';
import { MuteItems } from '../store/hold/mutes.js';
import { SilenceItems } from '../store/hold/silences.js';
import type { Inhibitions } from './inhibitions.js';

/** With `since`, by a consistent read that began after then. */
type ReadDestination = (id: string, since?: number) => Promise<Read<DestinationRecord>>;

/**
 * Reads the rules that hold notifications back, and keeps them for two seconds. A kind of hold is a part of `holdsOf`,
 * a field of what `rules` reads, and a case of `isInForce`. Whatever ends a cause early then calls `wakeHolders`.
 */
export class Holds {
  readonly #mutes: MuteItems;
  readonly #silences: SilenceItems;
  readonly #inhibitions: Inhibitions;
  readonly #readDestination: ReadDestination;

  constructor(health: Table, inhibitions: Inhibitions, readDestination: ReadDestination) {
    this.#inhibitions = inhibitions;
    this.#readDestination = readDestination;
    this.#mutes = new MuteItems(health);
    this.#silences = new SilenceItems(health);
  }

  /** The items of the health table that are worth adding to a batch's read. */
  dueItems(mayMeetSource: boolean): Primable[] {
    return [
      ...(this.#mutes.isWorthReading ? [this.#mutes.first] : []),
      ...(this.#inhibitions.item.isDue ? [this.#inhibitions.item] : []),
      ...(mayMeetSource ? [this.#silences.sources] : []),
    ];
  }

  /** Those for an event that comes by these ways. With `since`, by reads that began after then. */
  async rules(
    { eventId, destinationId }: Pick<EventRecord, 'eventId' | 'destinationId'>,
    ways: readonly string[],
    since?: number,
  ): Promise<HoldRules> {
    const [mutes, inhibitions, silences, sources] = await Promise.all([
      this.#mutes.list(since),
      this.#inhibitions.list(since),
      this.#silencesOf(sourceIdOf(eventId), since),
      this.optionSources(destinationId, ways, since),
    ]);
    return { mutes: [...mutesAt(destinationId, mutes), ...silences], inhibitions, ...sources };
  }

  optionSources(destinationId: string, ways: readonly string[], since?: number): Promise<OptionSources> {
    return this.#optionSources(
      destinationId,
      ways.flatMap((way) => routeOf(way) ?? []),
      since,
    );
  }

  /** For the destination `heldAt`. If it says no in error, a worker looks at what is held once more than it had to. */
  async isInForce(cause: string, heldAt: string): Promise<boolean> {
    const [kind, id = '', destinationId = '', ...routeIds] = cause.split('/');
    switch (kind) {
      case 'mute':
        return (await this.#mutes.list()).some((mute) => mute.id === id);
      case 'silence':
        return (await this.#activeSilences(id)).some((mute) => causeOfMute(mute) === cause);
      case 'inhibition':
        return this.#inhibitions.isInForce(cause, heldAt);
      case 'options':
        return causeOfOptions(await this.#optionSources(destinationId, routeIds)) === cause;
      default:
        return false;
    }
  }

  async #optionSources(
    destinationId: string,
    routeIds: readonly string[],
    since?: number,
  ): Promise<OptionSources> {
    const read = async (id: string): Promise<Saved> => {
      const { value, revision } = await this.#readDestination(id, since);
      return { id, definition: value?.definition, revision, savedAt: value?.savedAt };
    };
    const [destination, ...routes] = await Promise.all([
      read(destinationId),
      ...routeIds.toSorted().map(read),
    ]);
    return { destination, routes };
  }

  async #silencesOf(sourceId: string | undefined, since?: number): Promise<StoredMute[]> {
    if (sourceId === undefined || !(await this.#silences.sourceIds(since)).includes(sourceId)) return [];
    return this.#activeSilences(sourceId, since);
  }

  async #activeSilences(sourceId: string, since?: number): Promise<StoredMute[]> {
    return activeMutes(sourceId, (await this.#silences.of(sourceId).current(since)).silences, Date.now());
  }
}
