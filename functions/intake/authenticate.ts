import { timingSafeEqual } from 'node:crypto';
import { destinationIdSchema } from '../contract/api/destination.js';
import type { SourceRecord } from '../contract/api/source.js';
import { reportInternalError } from '../telemetry/telemetry.js';
import { hashToken } from '../util/token.js';
import type { Holder, Intake } from './context.js';

/** A secret may have been changed, but wrong tokens must not make a stream of reads. */
const REREAD_AFTER_MS = 10_000;
const NOTED_EVERY_MS = 60_000;
const MIN_PAIRED_CHARACTERS = 16;

function tokenIn(authorization: string): string {
  const [, scheme = '', value = ''] = /^(\w+) +(\S+)$/.exec(authorization.trim()) ?? [];
  if (scheme.toLowerCase() === 'bearer') return value;
  const pair = scheme.toLowerCase() === 'basic' ? Buffer.from(value, 'base64').toString() : '';
  return pair.includes(':') ? pair.slice(pair.indexOf(':') + 1) : '';
}

/** Two with a space between them are how one is rotated. The words of any other text could be guessed. */
function tokensIn(secret: string): string[] {
  const words = secret.trim().split(/\s+/);
  const isPair = words.length === 2 && words.every(({ length }) => length >= MIN_PAIRED_CHARACTERS);
  return words.length === 1 || isPair ? words : [];
}

/** The source, if there is one with this id and the header has a token of its own. */
export async function authenticate(
  intake: Intake,
  id: string,
  authorization = '',
): Promise<SourceRecord | undefined> {
  const token = tokenIn(authorization);
  if (token === '' || !destinationIdSchema.safeParse(id).success) return undefined;
  const { value: source } = await intake.sources.get(id);
  if (!source) return undefined;
  const isOwn =
    isAmong(await hashesOf(intake, source), token) ||
    isAmong(await hashesOf(intake, source, REREAD_AFTER_MS), token);
  return isOwn ? source : undefined;
}

/** The id of the source whose token the header has, if `id` names none. It only words a refusal, so it never rejects. */
export async function holderOf(intake: Intake, id: string, authorization = ''): Promise<string | undefined> {
  const token = tokenIn(authorization);
  if (token === '') return undefined;
  const holders = await holdersOf(intake);
  if (holders.some((holder) => holder.id === id)) return undefined;
  return holders.find(({ hashes }) => isAmong(hashes, token))?.id;
}

/** A sender with a wrong token loses every alert, so operators must see it. It never rejects. */
export async function noteWrongToken(intake: Intake, id: string): Promise<void> {
  const holder = (await holdersOf(intake)).find((one) => one.id === id);
  // Anyone can send such a request, so they must make no stream of reads or writes.
  if (!holder || holder.isNoted) return;
  holder.isNoted = true;
  await intake.sources
    .updateStatus(id, (status) =>
      Date.now() - (status.wrongTokenAt ?? 0) < NOTED_EVERY_MS
        ? status
        : { ...status, wrongTokenAt: Date.now() },
    )
    .catch((error: unknown) => reportInternalError(intake.telemetry, error));
}

function holdersOf(intake: Intake): Promise<Holder[]> {
  if (!intake.listed || Date.now() - intake.listed.at > REREAD_AFTER_MS)
    intake.listed = { at: Date.now(), holders: listHolders(intake) };
  return intake.listed.holders;
}

async function listHolders(intake: Intake): Promise<Holder[]> {
  const sources = await intake.sources.list().catch(() => []);
  return Promise.all(
    // CloudWatch's alarms come by no request, so none can be theirs.
    sources
      .filter(({ definition }) => definition.format !== 'cloudwatch')
      .map(async (source) => ({
        id: source.definition.id,
        hashes: await hashesOf(intake, source).catch(() => []),
      })),
  );
}

/** Those of the tokens that it takes now. */
async function hashesOf({ secrets }: Intake, source: SourceRecord, maxAgeMs?: number): Promise<string[]> {
  return source.token
    ? tokensIn(await secrets.resolve({ ...source.token, field: 'token' }, maxAgeMs)).map(hashToken)
    : source.hashes.filter(({ until = Infinity }) => Date.now() < until).map(({ hash }) => hash);
}

function isAmong(hashes: readonly string[], token: string): boolean {
  const given = Buffer.from(hashToken(token));
  return hashes.filter((known) => timingSafeEqual(given, Buffer.from(known))).length > 0;
}
