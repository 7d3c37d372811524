import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { AlertpostError, type AlertpostErrorCode, describeError } from '../contract/api/errors.js';
import { limited } from '../contract/api/limited.js';
import { type Matcher, parseMatchers, writeMatcher } from '../contract/api/matchers.js';
import { MAX_MATCHERS, MAX_MUTE_BYTES, MAX_MUTE_DAYS, type StoredMute } from '../contract/api/mute.js';
import { parse } from '../contract/api/parse.js';
import type { PrometheusSource } from '../contract/api/source.js';
import { endTimeSchema, timeSchema } from '../contract/api/time.js';
import type { Silence, SourceSilences } from '../contract/items/silence.js';
import { changeSilences } from '../health/silences.js';
import { activeMutes, listed, required, stateOf, withExpired, withSilence } from '../policy/hold/silence.js';
import { fitsMatchers } from '../policy/route/match.js';
import { SilenceItems } from '../store/hold/silences.js';
import { MAX_SIZE, sizeOf } from '../util/expression.js';
import { jsonBytes } from '../util/text.js';
import { parseBody } from './body.js';
import type { Intake } from './context.js';
import { answer, type HttpAnswer, type HttpEvent } from './http.js';

const postedMatcherSchema = z
  .object({
    name: z.string().min(1, 'must not be empty'),
    value: z.string(),
    isRegex: z.boolean().nullish(),
    isEqual: z.boolean().nullish(),
  })
  .transform(({ name, value, isRegex, isEqual }): Matcher => {
    const [plain, expression] = isEqual === false ? (['!=', '!~'] as const) : (['=', '=~'] as const);
    return { name, operator: isRegex ? expression : plain, value };
  });

const postedSchema = z.object({
  id: z.string().nullish(),
  matchers: z
    .array(postedMatcherSchema)
    .min(1, 'expected a matcher')
    .max(MAX_MATCHERS, `expected at most ${MAX_MATCHERS} matchers`),
  startsAt: endTimeSchema.optional(),
  endsAt: timeSchema,
  createdBy: z.string().default(''),
  comment: z.string().default(''),
});

const STATUSES: Partial<Record<AlertpostErrorCode, number>> = { invalid_input: 400, not_found: 404 };

/** Answers `call`, a method and a path, from the source's own silences. It rejects only if AWS fails. */
export async function takeSilenceCall(
  intake: Intake,
  source: PrometheusSource,
  call: string,
  event: HttpEvent,
): Promise<HttpAnswer> {
  try {
    return answer(200, await perform(intake, source, call, event));
  } catch (error) {
    const status = error instanceof AlertpostError && STATUSES[error.code];
    if (!status) throw error;
    return answer(status, error.message);
  }
}

async function perform(
  intake: Intake,
  source: PrometheusSource,
  call: string,
  event: HttpEvent,
): Promise<object | undefined> {
  const sourceId = source.id;
  const [, method, id = ''] = /^(\w+) silence\/(.*)$/.exec(call) ?? [];
  if (call === 'POST silences') return save(intake, source, payloadOf(event));
  if (call === 'GET silences') {
    const filters = new URLSearchParams(event.rawQueryString).getAll('filter').flatMap(parseMatchers);
    const { silences } = await read(intake, sourceId);
    return listed(silences, Date.now())
      .filter((one) => hasAll(one, filters))
      .map(shown);
  }
  if (method === 'GET') return shown(required(await read(intake, sourceId), id, Date.now()));
  if (method !== 'DELETE')
    throw new AlertpostError('not_found', 'Expected GET or POST silences, or GET or DELETE silence/ID');
  await changeSilences(intake.health, intake.queue, sourceId, (item) => withExpired(item, id, Date.now()));
  return undefined;
}

export async function activeSilences(intake: Intake, sourceId: string): Promise<StoredMute[]> {
  return activeMutes(sourceId, (await read(intake, sourceId)).silences, Date.now());
}

function read({ health }: Intake, sourceId: string): Promise<SourceSilences> {
  return new SilenceItems(health).of(sourceId).current();
}

function payloadOf({ body = '', isBase64Encoded }: HttpEvent): unknown {
  try {
    return parseBody(body, isBase64Encoded);
  } catch (error) {
    throw new AlertpostError('invalid_input', describeError(error));
  }
}

async function save({ health, queue }: Intake, source: PrometheusSource, payload: unknown): Promise<object> {
  const sourceId = source.id;
  const now = Date.now();
  const { id, ...posted } = parse(limited(postedSchema), payload, 'invalid_input', 'silence');
  const silence = checked(posted, source, now);
  await new SilenceItems(health).noteSource(sourceId, silence.until);
  const { silences } = await changeSilences(health, queue, sourceId, (item) =>
    withSilence(item, silence, id || undefined, now),
  );
  const isNew = silences.some((one) => one.id === silence.id);
  return { silenceID: isNew ? silence.id : id };
}

/** As in Alertmanager, a silence fits a filter that is one of its own matchers. */
function hasAll({ matchers }: Silence, filters: readonly Matcher[]): boolean {
  const own = matchers.map(writeMatcher);
  return filters.every((filter) => own.includes(writeMatcher(filter)));
}

function checked(
  { startsAt, endsAt, ...rest }: Omit<z.output<typeof postedSchema>, 'id'>,
  { ignoreLabels }: PrometheusSource,
  now: number,
): Silence {
  const refuse = (why: string): never => {
    throw new AlertpostError('invalid_input', `Invalid silence: ${why}`);
  };
  const from = startsAt ?? now;
  if (endsAt <= now) refuse(`endsAt: ${new Date(endsAt).toISOString()} is in the past`);
  if (endsAt <= from) refuse('endsAt: expected a time after startsAt');
  if (endsAt > now + MAX_MUTE_DAYS * 86_400_000)
    refuse(`endsAt: expected a time within ${MAX_MUTE_DAYS} days`);
  const { matchers } = rest;
  // The longest goes before the size, so that it is refused by name. The rest go after, since each may be compiled.
  const [longest = '', ...others] = matchers.map(writeMatcher).sort((a, b) => b.length - a.length);
  parseMatchers(longest);
  if (jsonBytes(rest) > MAX_MUTE_BYTES)
    refuse(`it is ${jsonBytes(rest)} bytes of JSON, and the limit is ${MAX_MUTE_BYTES}`);
  for (const text of others) parseMatchers(text);
  // So that all of a source's stay compiled in a worker.
  const sizes = matchers.map(({ operator, value }) => (operator.endsWith('~') ? sizeOf(value) : 0));
  if (sizes.reduce((sum, size) => sum + size) > MAX_SIZE)
    refuse(
      `matchers: with their repeats written out, its expressions are longer than ${MAX_SIZE} characters together`,
    );
  const ignored = matchers.find(({ name }) => ignoreLabels.includes(name));
  if (ignored) refuse(`matchers: no alert has the label ${ignored.name}, since its source ignores it`);
  // Alertmanager's guard against silencing everything by mistake.
  if (matchers.every(({ operator }) => operator.startsWith('=')) && fitsMatchers(matchers, {}))
    refuse('matchers: at least one must not match the empty text');
  return { id: randomUUID(), ...rest, from, until: endsAt, createdAt: now, updatedAt: now };
}

function shown(silence: Silence): object {
  const { id, matchers, from, until, updatedAt, createdBy, comment } = silence;
  return {
    id,
    status: { state: stateOf(silence, Date.now()) },
    matchers: matchers.map(({ name, operator, value }) => ({
      name,
      value,
      isRegex: operator.endsWith('~'),
      isEqual: operator.startsWith('='),
    })),
    startsAt: new Date(from),
    endsAt: new Date(until),
    updatedAt: new Date(updatedAt),
    createdBy,
    comment,
    annotations: {},
  };
}
