import { sleep } from '../../../functions/util/timers.js';
import { openPrometheus } from '../../intake/leases.js';
import { inStack } from '../../simulation/stack.js';
import { startCounter } from '../counter.js';
import { nodeAlert, REPLICAS, requireTaken } from '../prometheus.js';
import { atMost, figure, median, table } from '../report.js';
import { chunks } from '../workload.js';

const REQUEST_ALERTS = 256;
/** A lease of four minutes is stored for eleven, so each eighth resend renews it. */
const CYCLE_MINUTES = 8;
const COUNTED_MINUTES = 2 * CYCLE_MINUTES;
const PAGE_EVERY_MS = 500;
const SOURCE = { ignoreLabels: ['replica'] };

/** Firing alerts that two replicas resend each minute, at the same moment, counted in the simulation. */
export async function resends({ size }): Promise<void> {
  const count = size(10_000);
  const idle = await inStack(1, {}, async (stack) => {
    const pages = pager(stack, (await openPrometheus(stack, SOURCE)).post);
    await pages.during(stack.pass(CYCLE_MINUTES * 60), () => 'idle');
    return pages.seconds('idle');
  });
  const { first, used, pings, renewals, sweeps, seconds } = await inStack(1, {}, (stack) =>
    run(stack, count),
  );

  const resent = count * REPLICAS.length * COUNTED_MINUTES;
  const each = (name: string) => figure(used[name] / resent, 3);
  console.log(`${figure(resent)} resends, with ${renewals} waves of renewals and ${sweeps} sweeps.\n`);
  table([
    ['for each resend', 'the intake', 'in all'],
    ['read units', each('intakeReadUnits'), each('readUnits')],
    ['write units', each('intakeWriteUnits'), each('writeUnits')],
    ['messages', each('intakeMessages'), each('messages')],
  ]);
  const moments = { 'on an idle stack': idle, ...seconds };
  table([
    ['seconds until a new critical page', 'pages', 'median', 'slowest'],
    ...Object.entries(moments).map(([name, all]) => [
      name,
      figure(all.length),
      figure(median(all), 2),
      figure(Math.max(...all), 2),
    ]),
  ]);
  table([
    [`the first ${figure(count)}`, 'seconds'],
    ['until all requests are answered', figure(first.answered, 1)],
    ['until all are listed', figure(first.listed, 1)],
    ['until all are delivered', figure(first.delivered, 1)],
  ]);
  atMost(0, 'notifications for resends', pings);
  atMost(
    0.5,
    "read units for a resend, of the alert's item at the intake",
    used.intakeStateReadUnits / resent,
  );
  atMost(0.25, 'messages for a resend', used.messages / resent);
  atMost(0.25, 'writes for a resend', used.writes / resent);
  for (const [name, all] of Object.entries(seconds))
    atMost(0, `seconds by which the slowest page is later ${name}`, Math.max(...all) - Math.max(...idle));
  atMost(5, "seconds from an alert's first request to its listing, at worst", first.longestWait);
}

async function run(stack, count: number) {
  const { posts, admin } = stack;
  const counter = startCounter(stack);
  const { post } = await openPrometheus(counter.intake, SOURCE);
  const start = Date.now();
  const requests = chunks([...Array(count).keys()], REQUEST_ALERTS);
  const sentAt: number[] = [];
  const listedAt: number[] = [];
  let answeredAt: number | undefined;
  let minute = 0;

  /** A replica has one request under way at a time. */
  async function resend(replica: string): Promise<void> {
    for (const indexes of requests) {
      for (const index of indexes) sentAt[index] ??= Date.now();
      requireTaken(await post(indexes.map((index) => nodeAlert(index, { start, replica }))));
    }
  }
  async function minutes(length: number): Promise<void> {
    for (const end = minute + length; minute < end; minute++) {
      await Promise.all(REPLICAS.map(resend));
      answeredAt ??= Date.now();
      await sleep(start + (minute + 1) * 60_000 - Date.now());
    }
  }

  counter.onWrite = ({ pk, data }) => {
    if (pk.S.startsWith('firing')) listedAt[data.S.match(/web-(\d+)/)[1]] ??= Date.now();
  };
  await minutes(1 + CYCLE_MINUTES);
  counter.onWrite = () => {};
  const { warning } = (await admin.status()).alerts;
  if (warning !== count || listedAt.filter(Boolean).length !== count)
    throw new Error(`${warning} of ${count} alerts are listed`);
  const latest = (times: number[]) => times.reduce((a, b) => Math.max(a, b));
  const first = {
    answered: (answeredAt - start) / 1000,
    listed: (latest(listedAt) - start) / 1000,
    delivered: (latest(posts.map(({ at }) => at)) - start) / 1000,
    longestWait: latest(listedAt.map((at, index) => at - sentAt[index])) / 1000,
  };

  const [renewedIn, sweptIn] = [new Set<number>(), new Set<number>()];
  let onSweep = () => {};
  counter.onMessage = (body) => {
    if (body.includes('"kind":"lease"') && body.includes('DiskFull')) renewedIn.add(minute);
    if (!body.includes('"kind":"sweepPart"')) return;
    sweptIn.add(minute);
    onSweep();
  };
  const used = await counter.during(() => minutes(COUNTED_MINUTES));
  const [renewals, sweeps] = [renewedIn.size, sweptIn.size];

  // The pages have a cycle of their own, so that their cost is not counted as the resends'.
  const pages = pager(stack, post);
  onSweep = () => pages.send('sweep');
  await pages.during(minutes(CYCLE_MINUTES), () => minute);
  const seconds = {
    'in a minute of renewals': [...renewedIn].flatMap(pages.seconds),
    'during a sweep': pages.seconds('sweep'),
    'in any other minute': [...Array(minute).keys()]
      .filter((one) => !renewedIn.has(one))
      .flatMap(pages.seconds),
  };
  for (const [name, all] of Object.entries(seconds))
    if (all.length === 0) throw new Error(`No page was sent ${name}`);
  const pings = posts.filter(({ title }) => title.startsWith('DiskFull')).length - count;
  return { first, used, pings, renewals, sweeps, seconds };
}

/** Times new critical alerts, each in a request of its own, from that request to the receiver. */
function pager({ receivers, pass }, post) {
  const pages = [];
  receivers.onPost = ({ title, at }) => {
    const page = pages[title.match(/^Page(\d+)/)?.[1]];
    if (page) page.arrivedAt ??= at;
  };
  function send(moment): void {
    const labels = { alertname: `Page${pages.length}`, severity: 'critical', replica: REPLICAS[0] };
    pages.push({ moment, at: Date.now() });
    void post(nodeAlert(0, { start: Date.now(), ...labels })).then(requireTaken);
  }
  return {
    send,
    async during(work: Promise<unknown>, momentNow): Promise<void> {
      let isOver = false;
      const ended = work.finally(() => {
        isOver = true;
      });
      for (; !isOver; await sleep(PAGE_EVERY_MS)) send(momentNow());
      await ended;
      await pass(30);
    },
    seconds: (moment): number[] =>
      pages
        .filter((page) => page.moment === moment)
        .map(({ at, arrivedAt = Infinity }) => (arrivedAt - at) / 1000),
  };
}
