import { sleep } from '../../../functions/util/timers.js';
import { between, chance, pick } from '../clock.js';
import { DOUBTFUL_MS } from './checker/due.js';
import { insist } from './evaluator.js';
import { resolveByHand } from './operator.js';

/** A start that is this much later cannot be a replica's. */
const APART_MS = 300_000;

/** Returns a function that plays one act of an alert, as one or two replicas of Alertmanager tell of it. */
export async function alertmanager(stack, stream) {
  const { facts, has, intake } = stack;
  const { name, entries, jobs } = stream;
  const source = { id: name, format: 'alertmanager', to: entries[0], repeatAfterSeconds: 365 * 86_400 };
  const post = await intake.open(source);
  const severity = pick(['critical', 'warning']);
  const replicas = [{ lagMs: 0 }, ...(chance(0.6) ? [{ lagMs: between(1000, 30_000) }] : [])];

  const tell = async (replica, job, endsAt = Date.now()) => {
    const alert = {
      status: job.state === 'ALERT' ? 'firing' : 'resolved',
      fingerprint: name,
      labels: { alertname: name, severity },
      annotations: { summary: `${name}#${job.index}` },
      startsAt: new Date(replica.startsAt).toISOString(),
      endsAt: job.state === 'ALERT' ? '0001-01-01T00:00:00Z' : new Date(endsAt).toISOString(),
    };
    await insist(async () => (await post({ version: '4', alerts: [alert] })).statusCode === 202);
    if (!job.acceptedAt) facts.accepted(job);
  };
  const each = (work) =>
    Promise.all(replicas.map((replica) => sleep(replica.lagMs).then(() => work(replica))));
  const next = (state, more) => facts.sent(stream, { state, severity, ...more });

  const fire = () => {
    const job = next('ALERT', { isNew: true });
    return each((replica) => tell(Object.assign(replica, { startsAt: Date.now() }), job));
  };
  const repeat = (job = jobs.at(-1)) => each((replica) => tell(replica, job));
  const resolve = () => repeat(next('OK'));
  /** It is over before the slower replica has told of it. */
  const blip = async () => {
    for (const replica of replicas) replica.startsAt = Date.now() + replica.lagMs / 10;
    const firing = next('ALERT');
    await tell(replicas[0], firing).then(() => sleep(5000));
    const [end, endsAt] = [next('OK', { lastCopyAt: Infinity }), Date.now()];
    await tell(replicas[0], end);
    for (const late of replicas.slice(1)) {
      await sleep(late.lagMs).then(() => tell(late, firing));
      await sleep(5000).then(() => tell(late, end, endsAt + late.lagMs / 10));
    }
    end.lastCopyAt = Date.now();
  };
  /** Prometheus is away, so the alert is resolved, and then comes back with its old start. */
  const comeBack = async () => {
    await resolve().then(() => sleep(between(1000, 150_000)));
    await repeat(next('ALERT', { waitsMs: DOUBTFUL_MS }));
  };
  /** A restart loses the resolve, and the next outage has a start of its own. */
  const restart = () => sleep(APART_MS).then(fire);
  /** The operator ends it, and the next reminder may bring it back. */
  const byHand = async () => {
    if ((await resolveByHand(stack, stream)) && chance(0.6))
      await sleep(between(1, 30_000)).then(() => repeat(next('ALERT')));
  };

  return async (lengthMs) => {
    for (let left = between(1, 3); left > 0; left--) {
      await sleep(between(1000, lengthMs / 3));
      const last = jobs.at(-1);
      // When an incident that came back began is a matter of taste, so no restart is measured against it.
      const whileFiring = [resolve, resolve, repeat, comeBack, last?.waitsMs ? repeat : restart];
      if (has.byHand) whileFiring.push(byHand, byHand, byHand);
      await pick(last?.state === 'ALERT' ? whileFiring : [fire, fire, fire, blip])();
    }
  };
}
