import { sleep } from '../../../functions/util/timers.js';
import { openPrometheus } from '../../intake/leases.js';
import { between } from '../../simulation/clock.js';
import { inStack } from '../../simulation/stack.js';
import { mapCounts, startCounter } from '../counter.js';
import { dollars, intakeDollars, monitoringMonth, total } from '../prices.js';
import { nodeAlert, REPLICAS, requireTaken } from '../prometheus.js';
import { atMost, figure, table } from '../report.js';

const [FIRING, GROUPS, INCIDENTS_A_DAY] = [50, 20, 300];
const MINUTE_MS = 60_000;
const INCIDENT_MS = 10 * MINUTE_MS;
const RESOLVE_RESENT_MS = 15 * MINUTE_MS;
/** The first hour fills the store with resolves, and the next four are counted. */
const HOURS = { before: 1, counted: 4, month: 720 };
const CASES = {
  'each minute': [1, undefined],
  'each minute, everySeconds': [1, 300],
  'each two': [2, undefined],
  'each two, everySeconds': [2, 300],
};
const COUNTS = {
  httpRequests: 'HTTP requests',
  messages: 'messages',
  sqsRequests: 'SQS requests',
  invocations: "invocations, without the intake's",
  readUnits: 'read units',
  writeUnits: 'write units',
};

/** What a month of a small team's Prometheus costs above an idle one, from hours that are counted in the simulation. */
export async function month(): Promise<void> {
  const idle = await inStack(1, {}, (stack) => count(stack, startCounter(stack)));
  const months = {};
  for (const [name, [resendMinutes, everySeconds]] of Object.entries(CASES)) {
    const busy = await inStack(1, {}, (stack) => run(stack, resendMinutes, everySeconds));
    const used = mapCounts(
      busy.used,
      (sum, key) => ((sum - (idle.used[key] ?? 0)) * HOURS.month) / HOURS.counted,
    );
    // `schedule` has 256 MB, and `deliver` 512.
    const gb = 0.5 - (0.25 * used.timerInvocations) / used.invocations;
    const metrics = busy.metrics.filter((metric) => !idle.metrics.includes(metric));
    const parts = {
      ...intakeDollars(used.httpRequests),
      ...dollars(used, gb),
      ...monitoringMonth(metrics.length),
    };
    months[name] = { used, parts };
  }
  const all = Object.values(months);
  table([
    ['a month, resent', ...Object.keys(months)],
    ...Object.entries(COUNTS).map(([key, name]) => [name, ...all.map(({ used }) => figure(used[key]))]),
    ...Object.keys(all[0].parts).map((part) => [
      `${part}, $`,
      ...all.map(({ parts }) => figure(parts[part], 2)),
    ]),
    ['total, $', ...all.map(({ parts }) => figure(total(parts), 2))],
  ]);
  for (const [name, { parts }] of Object.entries(months))
    atMost(8, `dollars above an idle month, resent ${name}`, total(parts));
}

async function count({ world, pass }, counter, onStart = () => {}) {
  await pass(HOURS.before * 3600);
  world.metrics.length = 0;
  onStart();
  const used = await counter.during(() => pass(HOURS.counted * 3600));
  return { used, metrics: [...new Set(world.metrics.map(({ name }) => name))] };
}

async function run(stack, resendMinutes: number, everySeconds?: number) {
  const counter = startCounter(stack);
  const { post } = await openPrometheus(counter.intake, { ignoreLabels: ['replica'], everySeconds });
  const began = Date.now();
  const incidents = (INCIDENTS_A_DAY * (HOURS.before + HOURS.counted)) / 24;
  const alerts = Array.from({ length: FIRING + Math.ceil(incidents) }, (_, index) => {
    const from = began + (Math.max(0, index - FIRING) * 86_400_000) / INCIDENTS_A_DAY;
    return { index, from, until: index < FIRING ? Infinity : from + INCIDENT_MS };
  });
  let httpRequests = 0;

  /** A rule group is evaluated each minute, at a moment of its own, and posts what has changed or is due again. */
  async function evaluate(group: number, replica: string): Promise<void> {
    const own = alerts
      .filter(({ index }) => index % GROUPS === group)
      .map((alert) => ({ ...alert, sentAt: 0 }));
    for (await sleep(between(0, MINUTE_MS)); ; await sleep(MINUTE_MS)) {
      const now = Date.now();
      const due = own.filter((alert) => {
        if (now < alert.from) return false;
        alert.start ??= now;
        if (now >= alert.until) alert.end ??= now;
        if (now - alert.end > RESOLVE_RESENT_MS) return false;
        return alert.end === now || now - alert.sentAt >= resendMinutes * MINUTE_MS;
      });
      if (due.length === 0) continue;
      for (const alert of due) alert.sentAt = now;
      httpRequests++;
      const labels = { alertname: `Rule${group}`, replica };
      void post(due.map(({ index, start, end }) => nodeAlert(index, { start, end, ...labels }))).then(
        requireTaken,
      );
    }
  }
  for (const replica of REPLICAS) for (let group = 0; group < GROUPS; group++) void evaluate(group, replica);

  let told = 0;
  const { used, metrics } = await count(stack, counter, () => {
    [httpRequests, told] = [0, stack.posts.length];
  });
  // An incident at either edge of the hours may fall on the other side.
  const [notifications, expected] = [stack.posts.length - told, (2 * INCIDENTS_A_DAY * HOURS.counted) / 24];
  if (Math.abs(notifications - expected) > 2)
    throw new Error(`${notifications} notifications were delivered, and not ${expected}`);
  return { used: { ...used, httpRequests }, metrics };
}
