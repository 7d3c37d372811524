import { sleep } from '../../../functions/util/timers.js';
import { between, chance } from '../clock.js';
import { resolveByHand } from './operator.js';

const PERIOD_MS = 150_000;
const BEAT_MS = 50_000;
const TRIES = 3;

/** Starts a sender's beats. Returns a function for one act, in which it may fall silent, and may come back. */
export async function heartbeat(stack, stream) {
  const { facts, has, intake } = stack;
  const source = {
    id: stream.name,
    format: 'heartbeat',
    to: stream.entries[0],
    everySeconds: PERIOD_MS / 1000,
  };
  const post = await intake.open(source);
  let isSilent = false;
  const beat = async () => {
    for (let left = TRIES; left > 0 && (await post('')).statusCode !== 202; left--) await sleep(1000);
  };
  void (async () => {
    for (; ; await sleep(BEAT_MS)) if (!isSilent) void beat();
  })();

  return async (lengthMs) => {
    await sleep(between(1, lengthMs));
    if (chance(0.4)) return;
    isSilent = true;
    facts.sent(stream, { state: 'ALERT', severity: 'critical' });
    await sleep(PERIOD_MS);
    if (chance(0.4)) return;
    await sleep(between(1000, PERIOD_MS));
    if (!(has.byHand && (await resolveByHand(stack, stream))))
      facts.sent(stream, { state: 'OK', severity: 'critical' });
    // A resolve by hand counts as a beat, so a silence that goes on fires again.
    isSilent = stream.jobs.at(-1).isByHand && chance(0.5);
    if (isSilent) facts.sent(stream, { state: 'ALERT', severity: 'critical' });
  };
}
