import { rulesOf } from '../../contract/api/route.js';
import { misaddressed } from '../../policy/destination/cause.js';
import type { Input, Question } from '../../policy/event/event.js';
import type { Entry } from '../../policy/event/notification.js';
import { liveEntries } from '../../policy/event/pending.js';
import { routedAs } from '../../policy/group/job.js';
import { targetsOf } from '../../policy/route/targets.js';
import { allEnded } from '../../store/dynamo/table.js';
import { readEvents } from '../../store/event/events.js';
import type { StoredDestination } from '../destinations.js';
import { readHolds } from './holds.js';
import { readReminding } from './reminders.js';
import { send } from './send.js';
import type { EventWriter } from './writer.js';

/** How long followers may be kept waiting while superseded items are deleted. The next delivery goes on. */
const SWEEP_MS = 2000;

/** Answers the event's questions until it has none. With `isBack`, the message has been received before. */
export async function answerAll(
  writer: EventWriter,
  first: Question | undefined,
  isBack: boolean,
): Promise<void> {
  for (let question = first; question; ) {
    const input = await answer(writer, question, isBack);
    question = input && (await writer.apply(input));
  }
}

async function answer(writer: EventWriter, question: Question, isBack: boolean): Promise<Input | undefined> {
  const { invocation, eventKey, held } = writer.store;
  if (question.kind === 'sweep') {
    const { through, alertKeys } = question;
    await allEnded((alertKeys ?? []).map((alertKey) => invocation.feedback(alertKey).close(eventKey)));
    return (await held.parked.sweep(eventKey, through, Date.now() + SWEEP_MS)) && alertKeys
      ? { kind: 'swept' }
      : undefined;
  }
  if (question.kind === 'facts') return readFacts(writer, isBack);
  const { entry } = question;
  const payload = await held.payloadOf(entry);
  if (!payload) return { kind: 'jobExpired', entry };
  const stored = await destinationFor(writer, entry, isBack);
  if (question.kind !== 'match') return send(writer, question, payload, stored, isBack);
  const { routedBy, copyOf } = payload.envelope;
  const rules = (routedBy ?? copyOf) === undefined ? rulesOf(stored.value?.definition) : undefined;
  return {
    kind: 'matched',
    entry,
    targets: rules && [...new Set(routedAs(payload.job).flatMap((job) => targetsOf(rules, job)))],
    revision: stored.revision,
  };
}

async function readFacts(writer: EventWriter, isBack: boolean): Promise<Input> {
  const { invocation, health } = writer.store;
  const [head] = liveEntries(writer.event);
  const ruled = await readHolds(writer);
  const { value, revision } = await destinationFor(writer, head, isBack);
  const isOwed =
    head?.closes ?? (head && writer.event.record.incident.owed.some(({ kind }) => kind === 'address'));
  const target = value && isOwed && (await invocation.worker.destinations.resolve(value));
  const place = target && 'place' in target ? target.place : undefined;
  const { closes } = head ?? {};
  const [owner] =
    closes && !closes.isEdit ? await readEvents(invocation.worker.state, [closes.eventKey]) : [];
  return {
    kind: 'facts',
    owner,
    destination: value?.definition,
    revision,
    health: await health.current(),
    place,
    reminding: await readReminding(writer),
    ...ruled,
  };
}

/** The cache serves a healthy first pass. Anything else may be here because someone has just made an edit. */
async function destinationFor(
  { store, event }: EventWriter,
  head: Entry | undefined,
  isBack: boolean,
): Promise<StoredDestination> {
  const { invocation, destinationId } = store;
  const isUnusual = head !== undefined && (isBack || event.record.trouble !== undefined);
  const stored = await invocation.destination(destinationId, isUnusual);
  return head && misaddressed(head, stored.value?.definition)
    ? invocation.destination(destinationId, true)
    : stored;
}
