import { sleep } from '../../../functions/util/timers.js';
import { between, chance, pick } from '../clock.js';
import { LISTED_MS } from './checker/due.js';
import { resolveByHand } from './operator.js';

const RESOLVE_RESENT_MS = 900_000;

/** One server, which evaluates one rule. It never tries a failed request again before its next resend. */
class Replica {
  isAlive = true;
  /** What it remembers of the alert: `{ startsAt, resolvedAt, sentAt }`. */
  #alert;

  /** `jobAt` says how things stood at a time, and `send` posts one word. */
  async run({ intervalMs, resendMs, lagMs, jobAt, send }) {
    for (await sleep(between(1, intervalMs)); ; await sleep(intervalMs)) {
      if (!this.isAlive) continue;
      const [now, job] = [Date.now(), jobAt(Date.now() - lagMs)];
      const wasFiring = this.#alert !== undefined && !this.#alert.resolvedAt;
      if (job?.state === 'ALERT' && !wasFiring) this.#alert = { startsAt: now, sentAt: 0 };
      if (job?.state === 'OK' && wasFiring) this.#alert = { ...this.#alert, resolvedAt: now, sentAt: 0 };
      const alert = this.#alert;
      if (!alert || now <= alert.sentAt + resendMs || now > alert.resolvedAt + RESOLVE_RESENT_MS) continue;
      void send(job, alert, alert.sentAt === 0);
      alert.sentAt = now;
    }
  }

  kill() {
    this.isAlive = false;
    this.#alert = undefined;
  }
}

/** Starts one or two replicas of Prometheus. Returns a function that plays one act of their alert. */
export function prometheus(stack, stream, { request }) {
  const { facts, has } = stack;
  const { name, jobs } = stream;
  const [intervalMs, resendMs] = pick([
    [10_000, 15_000],
    [15_000, 60_000],
    [60_000, 60_000],
  ]);
  const [leaseMs, severity] = [4 * Math.max(intervalMs, resendMs), pick(['critical', 'warning'])];
  Object.assign(stream, { leaseMs, severity, words: [] });
  // Many drop the replica's label before they send.
  const isLabelled = chance(0.7);
  /** How the problem itself has come and gone. The stream's jobs also have the ends that came from outside. */
  const changes = [];

  const send = async (key, job, { startsAt, resolvedAt }, isNews) => {
    const [sentAt, isFiring] = [Date.now(), !resolvedAt];
    const word = {
      key,
      isFiring,
      startsAt,
      endsAt: resolvedAt ?? sentAt + leaseMs,
      sentAt,
      answeredAt: Infinity,
    };
    stream.words.push(word);
    const { statusCode } = await request('POST', '/api/v2/alerts', [
      {
        labels: { alertname: name, severity, replica: key },
        annotations: { summary: `${name}#${job.index}`, description: `${between(90, 99)}% is used` },
        startsAt: new Date(startsAt).toISOString(),
        endsAt: new Date(word.endsAt).toISOString(),
      },
    ]);
    Object.assign(word, { answeredAt: Date.now(), isTaken: statusCode === 200 });
    facts.note(`word ${name} ${key} ${job.state} from ${sentAt - startsAt} ms ago: ${statusCode}`);
    if (isNews) facts.lookAt(Date.now() + LISTED_MS);
  };
  const replicas = (chance(0.6) ? ['a', 'b'] : ['a']).map((label, index) => {
    const replica = new Replica();
    void replica.run({
      intervalMs,
      resendMs,
      lagMs: index * between(0, intervalMs),
      jobAt: (time) => changes.findLast(({ at }) => at <= time)?.job,
      send: (...word) => send(isLabelled ? label : '', ...word),
    });
    return replica;
  });

  const isOn = () => changes.at(-1)?.job.state === 'ALERT';
  const isHeard = () => replicas.some(({ isAlive }) => isAlive);
  const next = (state) => facts.sent(stream, { state, severity });
  const change = (state) => changes.push({ at: Date.now(), job: next(state) });
  const goOn = () => isOn() && isHeard() && jobs.at(-1).state === 'OK' && change('ALERT');
  const kill = (some) => {
    for (const replica of some) replica.kill();
    facts.note(`kill ${some.length} of ${replicas.length} replicas of ${name}`);
    for (const { endsAt } of stream.words.slice(-2))
      for (const at of [endsAt - 1, endsAt + 2 * leaseMs + LISTED_MS]) facts.lookAt(at);
    if (!isHeard() && jobs.at(-1)?.state === 'ALERT') next('OK');
  };
  const start = () => {
    for (const replica of replicas) replica.isAlive = true;
    facts.note(`all replicas of ${name} run`);
    goOn();
  };
  const flip = () => change(isOn() ? 'OK' : 'ALERT');
  const killOne = () => kill([pick(replicas)]);
  const killAll = () => kill(replicas);
  const restart = () => {
    pick([killOne, killAll])();
    return sleep(between(1000, leaseMs)).then(start);
  };
  const byHand = () => resolveByHand(stack, stream).then(goOn);

  return async (lengthMs) => {
    await sleep(between(1, lengthMs / 3)).then(flip);
    for (let left = between(1, 4); left > 0; left--) {
      await sleep(between(1000, pick([lengthMs / 3, leaseMs / 2, 2 * leaseMs])));
      const whileFiring = [flip, flip, killOne, killAll, killAll, restart];
      const actions = isHeard() ? (isOn() ? whileFiring : [flip, flip, flip, restart]) : [start, () => {}];
      await pick([...actions, ...(has.byHand && isOn() ? [byHand, byHand] : [])])();
    }
  };
}
