import { describeError } from '../contract/api/errors.js';
import { BEAT_GAP_SECONDS, type PrometheusSource } from '../contract/api/source.js';
import { encodeHeartbeat, encodeLeaseUpdate } from '../contract/messages/control.js';
import type { LeaseUpdate } from '../contract/messages/lease.js';
import { isKnown, shortens } from '../policy/alert/leased-alert.js';
import { MAX_PROBLEMS_SHOWN, type Reading, TooLarge } from '../sources/format.js';
import { prometheus } from '../sources/prometheus.js';
import { peekLeased } from '../store/alert/leased.js';
import { allEnded } from '../store/dynamo/table.js';
import { reportInternalError } from '../telemetry/telemetry.js';
import { within } from '../util/timers.js';
import { parseBody } from './body.js';
import { type Intake, noteHeard } from './context.js';
import { answer, type HttpAnswer, type HttpEvent } from './http.js';

/** The read only saves work, so no page waits longer for it. */
const READ_MS = 2000;

/** It rejects only if AWS fails. */
export async function postAlerts(
  intake: Intake,
  source: PrometheusSource,
  { body = '', isBase64Encoded }: HttpEvent,
  receivedAt: number,
): Promise<HttpAnswer> {
  let reading: Reading<LeaseUpdate>;
  try {
    reading = prometheus(parseBody(body, isBase64Encoded), source, receivedAt);
  } catch (error) {
    const problem = describeError(error);
    await noteHeard(intake, source.id, { problems: [problem] });
    return error instanceof TooLarge ? answer(413, { error: problem }) : answer(400, problem);
  }
  const { updates, problems } = reading;
  try {
    await allEnded([
      queueNews(intake, updates),
      beat(intake, source, updates),
      noteHeard(intake, source.id, reading),
    ]);
  } catch (error) {
    // The leases that this would have renewed must not be held against their sender.
    await intake.sources.noteMissed(source.id).catch(() => undefined);
    throw error;
  }
  if (problems.length === 0) return answer(200);
  const shown = problems.slice(0, MAX_PROBLEMS_SHOWN).join('; ');
  return answer(400, `${problems.length} refused and ${updates.length} taken. ${shown}`);
}

/** Queues all but the resends that `deliver` would drop. */
async function queueNews(intake: Intake, updates: readonly LeaseUpdate[]): Promise<void> {
  const { state, queue, shortened, telemetry } = intake;
  const reading = peekLeased(
    state,
    updates.map(({ job }) => job.eventId),
  );
  const stored = await within(READ_MS, reading, () => undefined).catch((error: unknown) =>
    reportInternalError(telemetry, error),
  );
  const news = updates.filter((update) => {
    const { eventId, message } = update.job;
    const alert = stored?.get(eventId) ?? { state: 'unheard' };
    if (shortens(alert, update)) shortened.set(eventId, true);
    return !isKnown(alert, update) || (message.state === 'ALERT' && shortened.has(eventId));
  });
  await allEnded(news.map((update) => queue.send(encodeLeaseUpdate(update))));
}

/** Only a firing shows that rules are still evaluated, and that the sender's clock lets it page. */
async function beat(
  { queue, beats }: Intake,
  { id, everySeconds }: PrometheusSource,
  updates: readonly LeaseUpdate[],
): Promise<void> {
  if (everySeconds === undefined || !updates.some(({ job }) => job.message.state === 'ALERT')) return;
  const now = Date.now();
  if (now - (beats.get(id) ?? 0) < BEAT_GAP_SECONDS * 1000) return;
  await queue.send(encodeHeartbeat({ sourceId: id, isBeat: true }));
  beats.set(id, now);
}
