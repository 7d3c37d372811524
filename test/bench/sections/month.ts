import { sleep } from '../../../functions/util/timers.js';
import { openPrometheus } from '../../intake/leases.js';
import { between } from '../../simulation/clock.js';
import { inStack } from '../../simulation/stack.js';
import { useChat } from '../chat.js';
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
interface Case {
  resendMinutes?: number;
  everySeconds?: number;
  /** A program gets each alert on its own. */
  isForProgram?: boolean;
  /** Each incident opens a group, and the lasting groups have no news and so remind. Otherwise it joins one of those. */
  opensGroups?: boolean;
}
const CASES: Record<string, Case> = {
  'each minute': {},
  'each minute, everySeconds': { everySeconds: 300 },
  'each two': { resendMinutes: 2 },
  'each two, everySeconds': { resendMinutes: 2, everySeconds: 300 },
  'each minute, new groups': { opensGroups: true },
  'each minute, to a program': { isForProgram: true },
};
const COUNTS = {
  httpRequests: 'HTTP requests',
  sent: 'requests to the receiver',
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
  for (const [name, one] of Object.entries(CASES)) {
    const busy = await inStack(1, {}, (stack) => run(stack, one));
    const used = mapCounts(
      busy.used,
      (sum, key) => ((sum - (idle.used[key] ?? 0)) * HOURS.month) / HOURS.counted,
    );
    // `schedule` has 256 MB, and `deliver` 512.
    const gb = 0.5 - (0.25 * used.timerInvocations) / used.invocations;
    const parts = {
      ...intakeDollars(used.httpRequests),
      ...dollars(used, gb),
      ...monitoringMonth(busy.metrics - idle.metrics),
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
  onStart();
  // A metric is billed for each hour in which it is written.
  let metricHours = 0;
  const used = await counter.during(async () => {
    for (let hour = 0; hour < HOURS.counted; hour++) {
      world.metrics.length = 0;
      await pass(3600);
      metricHours += new Set(world.metrics.map(({ name }) => name)).size;
    }
  });
  return { used, metrics: metricHours / HOURS.counted };
}

async function run(stack, { resendMinutes = 1, everySeconds, isForProgram, opensGroups }: Case) {
  if (!isForProgram) await useChat(stack);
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
      const alertOf = ({ index, start, end }) => {
        const alertname = opensGroups && index >= FIRING ? `Brief${group}` : `Rule${group}`;
        return nodeAlert(index, { start, end, alertname, replica });
      };
      void post(due.map(alertOf)).then(requireTaken);
    }
  }
  for (const replica of REPLICAS) for (let group = 0; group < GROUPS; group++) void evaluate(group, replica);

  let told = 0;
  const { used, metrics } = await count(stack, counter, () => {
    [httpRequests, told] = [0, stack.posts.length];
  });
  const bodies = stack.posts.slice(told).map(({ request }) => request.body);
  const [from, until] = [Date.now() - HOURS.counted * 3_600_000, Date.now() - INCIDENT_MS];
  for (const alert of alerts.filter((one) => one.from > from && one.from < until))
    if (!bodies.some((body) => new RegExp(`web-${alert.index}\\b`).test(body)))
      throw new Error(`No message names web-${alert.index}`);
  // An incident at either edge of the hours may fall on the other side.
  const least = (2 * INCIDENTS_A_DAY * HOURS.counted) / 24 - 2;
  if (bodies.length < least) throw new Error(`${bodies.length} requests were made, and not ${least} or more`);
  return { used: { ...used, httpRequests, sent: bodies.length }, metrics };
}
