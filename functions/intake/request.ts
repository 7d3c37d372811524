import { unescape as percentDecode } from 'node:querystring';
import { describeError } from '../contract/api/errors.js';
import { API_PATH, INTAKE_PATH, type SourceDefinition } from '../contract/api/source.js';
import { encodeHeartbeat, encodeMissed, encodeSenderList } from '../contract/messages/control.js';
import { alertmanager } from '../sources/alertmanager.js';
import { type Format, MAX_PROBLEMS_SHOWN, type Reading, TooLarge } from '../sources/format.js';
import { grafana } from '../sources/grafana.js';
import { isBeat } from '../sources/heartbeat.js';
import { jobs } from '../sources/jobs.js';
import { takeApiRequest } from './api.js';
import { authenticate, holderOf, noteWrongToken } from './authenticate.js';
import { parseBody } from './body.js';
import { type Intake, noteHeard, queueAll } from './context.js';
import { answer, type HttpAnswer, type HttpEvent } from './http.js';

const FORMATS = { jobs, alertmanager, grafana };

/** It rejects only if AWS fails. */
export async function takeRequest(intake: Intake, event: HttpEvent): Promise<HttpAnswer> {
  const receivedAt = Date.now();
  const { id, apiPath } = partsOf(event.rawPath);
  const record = await authenticate(intake, id, event.headers.authorization).catch(async (error: unknown) => {
    // It may be a beat or a lease's renewal, whose absence must not be held against its source.
    await intake.queue.send(encodeMissed(id));
    throw error;
  });
  const source = record?.definition;
  if (!source || source.format === 'cloudwatch') return refuse(intake, id, event);
  if (source.format === 'prometheus')
    return takeApiRequest(intake, {
      source,
      createdAt: record.createdAt,
      path: apiPath ?? '',
      event,
      receivedAt,
    });
  if (apiPath !== undefined) return answer(404, { error: `Expected the path ${INTAKE_PATH}${id}` });
  if (source.format === 'heartbeat') {
    if (!isBeat(payloadIfAny(event))) return answer(202, { accepted: 0 });
    await intake.queue.send(encodeHeartbeat({ sourceId: id, isBeat: true }));
    return answer(202, { accepted: 1 });
  }
  if (event.requestContext.http.method !== 'POST')
    return answer(405, { error: 'Expected a POST' }, { allow: 'POST' });

  const { status, ...reading } = read(event, source, receivedAt);
  const { updates, problems, list } = reading;
  await Promise.all([
    queueAll(intake, updates),
    list && intake.queue.send(encodeSenderList(list)),
    noteHeard(intake, id, reading),
  ]);
  const refused = problems.length > 0 && {
    refused: problems.length,
    problems: problems.slice(0, MAX_PROBLEMS_SHOWN),
  };
  return answer(
    status,
    status === 202 ? { accepted: updates.length, ...refused } : { error: problems[0], ...refused },
  );
}

/** The id is empty for a path that is no source's. `apiPath` is what follows `/api/v2/`. */
function partsOf(path: string): { id: string; apiPath?: string } {
  if (!path.startsWith(INTAKE_PATH)) return { id: '' };
  const [id = '', apiPath] = path.slice(INTAKE_PATH.length).replace(/\/$/, '').split(API_PATH);
  return { id: percentDecode(id), apiPath };
}

/** Only the holder of a source's token learns that source's id. */
async function refuse(intake: Intake, id: string, { headers }: HttpEvent): Promise<HttpAnswer> {
  const holder = await holderOf(intake, id, headers.authorization);
  if (holder !== undefined || id === '')
    return answer(404, { error: `Expected the path ${INTAKE_PATH}${holder ?? 'ID'}` });
  await noteWrongToken(intake, id);
  return answer(
    401,
    { error: "Expected a source's id, and its token as a bearer token or a basic password" },
    { 'www-authenticate': 'Basic realm="alertpost"' },
  );
}

/** A beat need not be JSON. */
function payloadIfAny({ body = '', isBase64Encoded }: HttpEvent): unknown {
  try {
    return parseBody(body, isBase64Encoded);
  } catch {
    return undefined;
  }
}

function read(
  { body = '', isBase64Encoded }: HttpEvent,
  source: SourceDefinition & { format: keyof typeof FORMATS },
  receivedAt: number,
): Reading & { status: number } {
  try {
    const format = FORMATS[source.format] as Format<typeof source.format>;
    const reading = format(parseBody(body, isBase64Encoded), source, receivedAt);
    return { ...reading, status: reading.updates.length === 0 && reading.problems.length > 0 ? 400 : 202 };
  } catch (error) {
    return { updates: [], problems: [describeError(error)], status: error instanceof TooLarge ? 413 : 400 };
  }
}
