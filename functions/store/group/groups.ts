import { SEVERITIES } from '../../contract/api/severity.js';
import {
  type Group,
  groupSchema,
  type ListedMember,
  listedMemberSchema,
  type Membership,
  membershipSchema,
} from '../../contract/items/group.js';
import { FIRING_KEPT_MS, MAY_COME_BACK_MS } from '../../contract/stack/resources.js';
import { NO_GROUP } from '../../policy/group/group.js';
import type { Members } from '../../policy/group/job.js';
import { take } from '../../util/lists.js';
import { getAll } from '../dynamo/batch-get.js';
import { newestFirst } from '../dynamo/sorted-list.js';
import { allEnded, type Key, type Read, type Table, writtenElsewhere } from '../dynamo/table.js';

const FIRING = 'firing#';

const keyIn = (groupKey: string, sk: string): Key => ({ pk: `group#${groupKey}`, sk });
const resolvedIn = (period: number): string => `resolved#${period}#`;
const expiryOf = (isFiring: boolean): number => Date.now() + (isFiring ? FIRING_KEPT_MS : MAY_COME_BACK_MS);

const membershipKey = (groupKey: string, eventKey: string): Key => keyIn(groupKey, `member#${eventKey}`);

/** Where a member stands in its group's lists, if anywhere. */
function placeOf(eventKey: string, membership: Membership | undefined): string | undefined {
  if (!membership || membership.state === 'unheard') return undefined;
  if (membership.state !== 'firing')
    return `${resolvedIn(membership.period)}${newestFirst(membership.endedAt)}#${eventKey}`;
  const rank = SEVERITIES.indexOf(membership.listed.member.message.severity);
  return `${FIRING}${rank}#${newestFirst(membership.joinedAt)}#${eventKey}`;
}

/** One alert group's items: its own, one for each member, and each member's place in the lists of the firing and the resolved. */
export class GroupItems {
  readonly #table: Table;
  readonly #groupKey: string;
  #stored: Read<Group> = {};

  constructor(table: Table, groupKey: string) {
    this.#table = table;
    this.#groupKey = groupKey;
  }

  async load(): Promise<Group> {
    this.#stored = await this.#table.get(this.#key('-'), groupSchema);
    return this.#stored.value ?? NO_GROUP;
  }

  async save(group: Group): Promise<void> {
    if (group === (this.#stored.value ?? NO_GROUP)) return;
    const options = { over: this.#stored, expiresAt: expiryOf(group.state !== 'closed') };
    const revision = await this.#table.put(this.#key('-'), group, options);
    if (!revision) throw writtenElsewhere(this.#key('-'));
    this.#stored = { value: group, revision };
  }

  async getMemberships(eventKeys: readonly string[]): Promise<(Membership | undefined)[]> {
    const keys = eventKeys.map((eventKey) => membershipKey(this.#groupKey, eventKey));
    return (await getAll(this.#table, keys, membershipSchema)).map(({ value }) => value);
  }

  async putMembership(eventKey: string, membership: Membership): Promise<void> {
    const expiresAt = expiryOf(membership.state === 'firing' || membership.state === 'leftOut');
    await this.#table.put(membershipKey(this.#groupKey, eventKey), membership, { expiresAt });
  }

  /** Gives a member its place, and clears each that it has had. A worker that died may have got to any of them. */
  move(
    eventKey: string,
    earlier: readonly (Membership | undefined)[],
    membership: Membership,
  ): Promise<void> {
    const place = placeOf(eventKey, membership);
    const left = new Set(earlier.map((one) => placeOf(eventKey, one)));
    const expiresAt = expiryOf(membership.state === 'firing');
    return allEnded([
      place && 'listed' in membership && this.#table.put(this.#key(place), membership.listed, { expiresAt }),
      ...[...left].map((one) => one && one !== place && this.#table.delete(this.#key(one))),
    ]);
  }

  /** The most severe first, and then the newest. It reads `limit` at a time. */
  firing(limit: number): AsyncGenerator<ListedMember> {
    return this.#list(FIRING, limit);
  }

  async members(period: number, most: number): Promise<Members> {
    const partOf = async (prefix: string): Promise<Members['firing']> => {
      const listed = await take(this.#list(prefix, most + 1), most + 1);
      return { listed: listed.slice(0, most), hasMore: listed.length > most };
    };
    const [firing, resolved] = await Promise.all([partOf(FIRING), partOf(resolvedIn(period))]);
    return { firing, resolved };
  }

  async *#list(prefix: string, limit: number): AsyncGenerator<ListedMember> {
    for await (const { value } of this.#table.query(this.#key('').pk, listedMemberSchema, { prefix, limit }))
      yield value;
  }

  #key(sk: string): Key {
    return keyIn(this.#groupKey, sk);
  }
}
