import * as z from 'zod';
import { AlertpostError } from '../../contract/api/errors.js';
import { caseless } from '../../contract/api/job.js';
import { limited } from '../../contract/api/limited.js';
import { type Match, matchSchema } from '../../contract/api/mute.js';
import { parse } from '../../contract/api/parse.js';
import type { Severity } from '../../contract/api/severity.js';
import { timeSchema } from '../../contract/api/time.js';
import { type HeldBy, holdSchema } from '../../contract/items/hold.js';
import type { Ended, Listing, Summary } from '../../contract/items/listing.js';
import { groupEventIdOf, isGroupEvent } from '../../contract/messages/ids.js';
import { matchedOf } from '../../policy/alert/listing.js';
import { matches } from '../../policy/route/match.js';
import { Listings, listedIdIn, listedIdOf } from '../../store/alert/listing.js';
import { MAX_KEYS_PER_GET } from '../../store/dynamo/batch-get.js';
import type { Found, Table } from '../../store/dynamo/table.js';
import { GroupItems } from '../../store/group/groups.js';
import { inChunks, take } from '../../util/lists.js';
import { shortened } from '../../util/text.js';
import { readInhibitions } from '../inhibitions.js';
import { listMutes } from '../mutes.js';
import { type Paged, type PageOptions, takePage } from '../page.js';
import type { Tables } from '../tables.js';
import type { Alert, AlertDetails } from './alert.js';
import { describeAlerts } from './describe.js';

export interface AlertOptions extends PageOptions {
  /** @default 'firing' */
  state?: 'firing' | 'resolved';
  match?: Match;
  /** Fits if each of its words is somewhere in the title, the ids, the group or the labels, in any letter case. */
  text?: string;
  /** Leaves out the firing ones that began before, or the resolved ones that ended before. */
  since?: number | Date | string;
  /** Only those that this holds now. */
  heldBy?: HeldBy;
  /** Only the firing members of this alert group, as `told` names it. */
  alertGroup?: string;
}

const MEMBERS_AT_A_TIME = 1000;
const CURSORS = { firing: /^\d-\d{16}-\w{16}$/, resolved: /^\d{16}-\d{16}-\w{16}$/ };

const optionsSchema = z
  .strictObject({
    state: caseless(z.enum(['firing', 'resolved'])).default('firing'),
    match: matchSchema.optional(),
    text: z.string().max(1000).default(''),
    since: timeSchema.optional(),
    heldBy: holdSchema.pick({ kind: true, id: true }).optional(),
    alertGroup: z.string().refine(isGroupEvent, 'expected an alertGroup, as "told" gives it').optional(),
    limit: z.int('expected a whole number from 1').min(1, 'expected a whole number from 1').optional(),
    after: z.string().optional(),
  })
  .refine(({ state, after }) => after === undefined || CURSORS[state].test(after), {
    path: ['after'],
    error: 'expected the cursor of an alert in this state',
  });

type Entry = Found<Summary & Partial<Ended>>;
type Options = z.output<typeof optionsSchema>;

export function listAlerts(tables: Tables, given: AlertOptions): Promise<Paged<Alert>[]> {
  const options = parse(limited(optionsSchema), given, 'invalid_input', 'options');
  const [listings, { heldBy }] = [new Listings(tables.state), options];
  async function* alerts(): AsyncGenerator<[string, Alert]> {
    const size = Math.min(options.limit ?? Infinity, MAX_KEYS_PER_GET);
    const isCandidate = await candidatesFor(tables, options);
    for await (const chunk of inChunks(fitting(listings, options, isCandidate), size)) {
      const current = await currentOf(listings, chunk);
      const described = await describeAlerts(tables, [...current.values()]);
      const cursors = [...current.keys()];
      for (const [index, { body, timeline, ...alert }] of described.entries())
        if (!heldBy || alert.heldBy.some(({ kind, id }) => kind === heldBy.kind && id === heldBy.id))
          yield [cursors[index] ?? '', alert];
    }
  }
  return takePage(alerts(), options);
}

export async function readAlert(tables: Tables, id: string): Promise<AlertDetails> {
  const [alert] = await describeAlerts(tables, [await requireListing(tables.state, id)]);
  return alert as AlertDetails;
}

export async function requireListing(state: Table, id: string): Promise<Listing> {
  const [listing] = /^[\da-f]{16}$/.test(id) ? await new Listings(state).getMany([id]) : [];
  if (listing) return listing;
  throw new AlertpostError(
    'not_found',
    `There is no alert with the id ${JSON.stringify(shortened(String(id)))}. It is the "id" that the list of alerts gives, and a resolved one is kept for 30 days`,
  );
}

export async function countAlerts(state: Table, upTo?: number): Promise<Record<Severity, number>> {
  const counts = { critical: 0, error: 0, warning: 0, info: 0 };
  for await (const { severity } of new Listings(state).allFiring(upTo))
    counts[severity] = Math.min(counts[severity] + 1, upTo ?? Infinity);
  return counts;
}

/** Only an alert's records say what holds it, so the rule's own match spares reading most of them. */
async function candidatesFor(
  { state, health }: Tables,
  { heldBy, alertGroup }: Options,
): Promise<(entry: Entry) => boolean> {
  const isIt = ({ id }: { id: string }): boolean => id === heldBy?.id;
  const mute = heldBy?.kind === 'mute' ? (await listMutes(health)).find(isIt) : undefined;
  const inhibition = heldBy?.kind === 'inhibition' ? (await readInhibitions(health)).find(isIt) : undefined;
  const group = alertGroup && new GroupItems(state, alertGroup.slice(groupEventIdOf('').length));
  const members = group ? await take(group.firing(MEMBERS_AT_A_TIME)) : [];
  const ids = new Set(members.map(({ member }) => listedIdOf(member.eventId)));
  return ({ key, value }) =>
    (!group || ids.has(listedIdIn(key))) && matches(mute?.match ?? inhibition?.hold ?? {}, matchedOf(value));
}

async function* fitting(
  listings: Listings,
  options: Options,
  isCandidate: (entry: Entry) => boolean,
): AsyncGenerator<Entry> {
  const { state, match, text, since = 0, limit, after } = options;
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const list = state === 'firing' ? listings.firing : listings.ended;
  const seen = new Set<string>();
  for await (const found of list.read(after, limit)) {
    const { key, value }: Entry = found;
    if ((value.resolvedAt ?? Infinity) < since) return;
    // Only an alert's latest end counts, and one whose severity is changing may be in two places.
    const isNew = !seen.has(listedIdIn(key)) && seen.add(listedIdIn(key));
    const isRecent = (value.resolvedAt ?? value.since) >= since;
    const isWanted = isNew && isRecent && isCandidate(found);
    if (isWanted && matches(match ?? {}, matchedOf(value)) && hasWords(words, found)) yield found;
  }
}

function hasWords(words: readonly string[], { key, value }: Entry): boolean {
  if (words.length === 0) return true;
  const { eventId, alertId, teamId, group, title, resolveTitle, labels = {} } = value;
  const pairs = Object.entries(labels).map((pair) => pair.join('='));
  const text = [listedIdIn(key), eventId, alertId, teamId, group, title, resolveTitle, ...pairs]
    .join('\n')
    .toLowerCase();
  return words.every((word) => text.includes(word));
}

/** By cursor. It leaves out the alerts that have moved on, such as one that has fired again since this end. */
async function currentOf(listings: Listings, entries: readonly Entry[]): Promise<Map<string, Listing>> {
  const read = await listings.getMany(entries.map(({ key }) => listedIdIn(key)));
  return new Map(
    entries.flatMap(({ key, value }, index) => {
      const listing = read[index];
      const resolvedAt = listing?.state === 'resolved' ? listing.resolvedAt : undefined;
      return listing && resolvedAt === value.resolvedAt ? [[key.sk, listing]] : [];
    }),
  );
}
