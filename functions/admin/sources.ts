import type { DestinationRecord } from '../contract/api/destination.js';
import { AlertpostError } from '../contract/api/errors.js';
import { limited } from '../contract/api/limited.js';
import { parse } from '../contract/api/parse.js';
import {
  givenSourceSchema,
  type SourceDefinition,
  type SourceRecord,
  silenceSecondsOf,
} from '../contract/api/source.js';
import { encodeHeartbeat } from '../contract/messages/control.js';
import { deleteSilences } from '../health/silences.js';
import type { Sender } from '../messaging/sender.js';
import type { SourceItems, Tally } from '../store/alert/sources.js';
import type { DestinationItems } from '../store/destination/destinations.js';
import type { Read, Table } from '../store/dynamo/table.js';
import { hashToken, newToken } from '../util/token.js';
import { declaredError } from './declared.js';

const MAX_OVERLAP_SECONDS = 7 * 86_400;

/** A source without its token. `declared` marks one from CDK, which is edited only there. */
export type ListedSource = SourceDefinition & { declared: boolean };

/** How often something has happened since the source was made, and when it last did. */
interface Count {
  count: number;
  lastAt: Date;
}

export type SourceStatus = ListedSource & {
  /** Its last request, to the minute, or its last beat. */
  lastHeardAt?: Date;
  /** On a heartbeat that is firing. */
  silentSince?: Date;
  /** The last request with a wrong or missing token, to the minute. It may have been a stranger's. */
  wrongTokenAt?: Date;
  /** Alerts and requests that could not be used. */
  refused?: Count & { lastReason: string };
  /** Alerts that the sender left out of its groups. */
  truncated?: Count;
  /** States that were dropped, since a later one had come first. */
  stale?: Count;
};

/** The source as it is stored: with its destination's team, unless it names one. */
export function checkSource(
  source: SourceDefinition,
  destination: DestinationRecord['definition'] | undefined,
): SourceDefinition {
  const refuse = (why: string): never => {
    throw new AlertpostError('invalid_input', `Invalid source "${source.id}": to: ${why}`);
  };
  if (!destination) return refuse(`there is no destination "${source.to}"; save that one first`);
  const { teamId = destination.teamId } = source;
  if ((destination.teamId ?? teamId) !== teamId) refuse(`"${source.to}" belongs to another team`);
  return teamId === undefined ? source : { ...source, teamId };
}

/** Has `deliver` start, change or end its watch, if the source is or was a heartbeat. */
export async function noteChange(queue: Sender, ...versions: (SourceRecord | undefined)[]): Promise<void> {
  const heartbeat = versions.find((version) => silenceSecondsOf(version?.definition));
  if (heartbeat) await queue.send(encodeHeartbeat({ sourceId: heartbeat.definition.id, isBeat: false }));
}

export async function saveSource(
  sources: SourceItems,
  destinations: DestinationItems,
  queue: Sender,
  input: unknown,
): Promise<{ token?: string }> {
  const given = parse(limited(givenSourceSchema), input, 'invalid_input', 'source');
  if (given.format === 'cloudwatch')
    throw new AlertpostError(
      'invalid_input',
      "Invalid source: format: cloudwatch needs the construct's addCloudWatchAlarms",
    );
  const definition = checkSource(given, (await destinations.get(given.to)).value?.definition);
  const stored = await readEditable(sources, definition.id);
  const token = stored.value ? undefined : newToken();
  const record: SourceRecord = {
    definition,
    isDeclared: false,
    createdAt: createdAtFor(stored.value, definition),
    hashes: token ? [{ hash: hashToken(token) }] : (stored.value?.hashes ?? []),
  };
  await sources.put(record, stored);
  // The caller must get the token whatever happens, and `recover` looks at each heartbeat too.
  await noteChange(queue, record, stored.value).catch((error: unknown) => token ?? Promise.reject(error));
  return { token };
}

/** A source that changes its format or becomes a heartbeat starts anew, so that it has its whole period. */
export function createdAtFor(old: SourceRecord | undefined, source: SourceDefinition): number {
  const becomesHeartbeat = silenceSecondsOf(source) && !silenceSecondsOf(old?.definition);
  return old?.definition.format === source.format && !becomesHeartbeat ? old.createdAt : Date.now();
}

export async function rotateToken(
  sources: SourceItems,
  id: string,
  keepOldForSeconds: number,
): Promise<{ token: string }> {
  if (!(keepOldForSeconds >= 0 && keepOldForSeconds <= MAX_OVERLAP_SECONDS))
    throw new AlertpostError(
      'invalid_input',
      `Invalid options: keepOldForSeconds: expected 0 to ${MAX_OVERLAP_SECONDS}`,
    );
  const stored = await readEditable(sources, id);
  const record = required(id, stored);
  const token = newToken();
  const until = Date.now() + keepOldForSeconds * 1000;
  const old = keepOldForSeconds > 0 ? record.hashes.slice(0, 1).map(({ hash }) => ({ hash, until })) : [];
  await sources.put({ ...record, hashes: [{ hash: hashToken(token) }, ...old] }, stored);
  return { token };
}

export async function deleteSource(
  sources: SourceItems,
  health: Table,
  queue: Sender,
  id: string,
): Promise<void> {
  const record = required(id, await readEditable(sources, id));
  await deleteSilences(health, queue, id);
  await sources.delete(id);
  await noteChange(queue, record);
}

export function listed({ definition, isDeclared }: SourceRecord): ListedSource {
  return { ...definition, declared: isDeclared };
}

export async function readSourceStatus(sources: SourceItems, record: SourceRecord): Promise<SourceStatus> {
  const { id } = record.definition;
  const { heardAt, wrongTokenAt, refused, truncated, stale } = await sources.readStatus(id);
  const heartbeat = silenceSecondsOf(record.definition) ? await sources.heartbeat(id).current() : undefined;
  const lastBeatAt = heartbeat?.lastBeatAt ?? heardAt;
  const counted = ({ count, at }: Tally): Count => ({ count, lastAt: new Date(at) });
  return {
    ...listed(record),
    ...(lastBeatAt !== undefined && { lastHeardAt: new Date(lastBeatAt) }),
    ...(heartbeat?.state === 'silent' && { silentSince: new Date(heartbeat.silence.since) }),
    ...(wrongTokenAt !== undefined && { wrongTokenAt: new Date(wrongTokenAt) }),
    ...(refused && { refused: { ...counted(refused), lastReason: refused.reason } }),
    ...(truncated && { truncated: counted(truncated) }),
    ...(stale && { stale: counted(stale) }),
  };
}

function required(id: string, { value }: Read<SourceRecord>): SourceRecord {
  if (value) return value;
  throw new AlertpostError('not_found', `There is no source ${JSON.stringify(id)}`);
}

async function readEditable(sources: SourceItems, id: string): Promise<Read<SourceRecord>> {
  const stored = await sources.get(id);
  if (stored.value?.isDeclared) throw declaredError('Source', id);
  return stored;
}
