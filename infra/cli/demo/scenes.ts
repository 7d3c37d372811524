import { plural } from '../../../functions/admin/words.js';
import { type EmbeddedStack, type LocalOptions, startLocal } from '../../local/index.js';
import { deadNode, saveInhibition } from './dead-node.js';
import { Stage } from './stage.js';

/** Seconds stand in for the defaults' minutes and hours. */
const HURRIED: LocalOptions = {
  retryDelaysSeconds: [1],
  failureLimit: 3,
  alertThresholds: [100],
  autoDisable: true,
};

const STORM_SIZE = 100;

type Scene = (stage: Stage, local: EmbeddedStack) => Promise<void>;

export async function runDemo(json: boolean): Promise<void> {
  const startedAt = Date.now();
  const play = async (options: LocalOptions, ...scenes: Scene[]): Promise<void> => {
    const local = await startLocal(options);
    const stage = new Stage(local, json, startedAt);
    try {
      for (const scene of scenes) await scene(stage, local);
    } finally {
      await local.stop();
      stage.close();
    }
  };
  await play(HURRIED, inOrder, feedback, outage);
  // Saving an inhibition takes five seconds, which pass during the scenes before its own.
  const meanwhile: Scene = async (stage, local) => {
    await Promise.all([saveInhibition(local), recovery(stage, local).then(() => storm(stage, local))]);
  };
  await play({}, meanwhile, deadNode);
}

async function inOrder(stage: Stage, { admin }: EmbeddedStack): Promise<void> {
  stage.scene('1. A resolve waits for its firing');
  const ops = await stage.receiver('ops');
  ops.next = [503, 503];
  await admin.putDestination({ id: 'ops', service: 'generic', url: ops.url });
  const tick = await stage.alert('cpu', 'CPU high', 'ops');
  await tick(97);
  await tick(40);
  await stage.until('both notifications', () => ops.accepted.length === 2);
}

async function feedback(stage: Stage, { admin }: EmbeddedStack): Promise<void> {
  stage.scene('2. A dead webhook shows on its alert until it is back');
  const hook = await stage.receiver('storage');
  await admin.putDestination({ id: 'storage', service: 'generic', url: hook.url });
  await hook.stop();
  stage.say('storage', 'refuses connections');
  const tick = await stage.alert('disk', 'Disk full', 'storage');
  await tick(95);
  await stage.until(
    'a failed attempt',
    async () => (await admin.history('disk'))[0]?.notifications[0]?.lastErrorMessage !== undefined,
  );
  await stage.until('a tick with errors', async () => (await tick(60)).executionErrors.length > 0);
  await hook.start();
  stage.say('storage', 'is back');
  await stage.until('the resolve', () => hook.accepted.some((text) => text.includes('RESOLVED')));
  await stage.until('a tick without errors', async () => (await tick(60)).executionErrors.length === 0);
}

async function outage(stage: Stage, { admin }: EmbeddedStack): Promise<void> {
  stage.scene('3. In an outage the fallback is paged, and the resolve still arrives');
  const [pager, chat] = [await stage.receiver('pager'), await stage.receiver('slack')];
  pager.usual = 500;
  await admin.putDestination({ id: 'slack', service: 'slack', url: chat.url });
  await admin.putDestination({
    id: 'pager',
    service: 'generic',
    url: pager.url,
    fallbackId: 'slack',
    fallbackAfterSeconds: 1,
  });
  const tick = await stage.alert('errors', 'Error rate high', 'pager');
  await tick(99);
  await stage.until('the firing to be parked', async () => (await admin.parked('pager')).length > 0);
  await tick(2);
  await stage.until('the resolve to be parked', async () =>
    (await admin.parked('pager')).some(({ state }) => state === 'OK'),
  );
  const { status, consecutiveFailures } = await admin.health('pager');
  stage.say('health', `pager is ${status}, with a streak of ${consecutiveFailures}`);
  pager.usual = 200;
  stage.say('pager', 'is back');
  await stage.until('recovery', async () => (await admin.parked('pager')).length === 0);
  await stage.until('the resolve at both', async () =>
    (await admin.history('errors')).every(({ notifications }) =>
      notifications.some(({ state, outcome }) => state === 'OK' && outcome === 'delivered'),
    ),
  );
  for (const { destinationId, notifications } of await admin.history('errors')) {
    const ends = notifications.map(
      ({ state, outcome, attempts }) => `${state} ${outcome} (${plural(attempts, 'attempt')})`,
    );
    stage.say('history', `${destinationId}: ${ends.join(', ')}`);
  }
}

/** From here on the settings are the defaults, so the times are those of a deployed stack. */
async function recovery(stage: Stage, { admin, dispatcher }: EmbeddedStack): Promise<void> {
  stage.scene('4. When a receiver is back, a new page goes at once, and the backlog follows');
  const hook = await stage.receiver('oncall');
  hook.usual = 503;
  await admin.putDestination({ id: 'oncall', service: 'generic', url: hook.url });
  const page = pager(dispatcher, 'hosts', 'oncall');
  await Promise.all([1, 2, 3, 4, 5].map((host) => page(`Load high on web-${host}`, 'warning')));
  const attempts = async (): Promise<number> => (await admin.health('oncall')).consecutiveFailures;
  await stage.until('a probe', async () => (await attempts()) > 5);
  const waiting = (await admin.history('hosts')).filter(
    ({ notifications }) => notifications[0]?.outcome === 'waiting',
  );
  stage.say('backlog', `${waiting.length} are waiting, and only probes go out`);
  hook.usual = 200;
  stage.say('oncall', 'is back');
  await page('Database down', 'critical');
  await stage.until('the backlog', () => hook.accepted.length === 6);
}

async function storm(stage: Stage, { admin, dispatcher }: EmbeddedStack): Promise<void> {
  stage.scene('5. In a storm the urgent page goes first, and the rest share messages');
  const channel = await stage.receiver('channel');
  await admin.putDestination({
    id: 'channel',
    service: 'slack',
    url: channel.url,
    rateLimit: { count: 1, perSeconds: 1 },
  });
  const page = pager(dispatcher, 'disks', 'channel');
  await Promise.all(
    Array.from({ length: STORM_SIZE }, (_, host) => page(`Disk filling on web-${host}`, 'warning')),
  );
  stage.say(
    'evaluator',
    `sends ${STORM_SIZE} warnings to a channel that takes one message a second, and then a critical page`,
  );
  await page('Checkout is down', 'critical');
  const outcomes = async (): Promise<string[]> =>
    (await admin.history('disks')).flatMap(({ notifications }) =>
      notifications.map(({ outcome }) => outcome),
    );
  const named = (): number =>
    channel.accepted.reduce((sum, text) => sum + (Number.parseInt(text, 10) || 1), 0);
  await stage.until('every page', () => named() > STORM_SIZE);
  await stage.until('their records', async () => !(await outcomes()).includes('waiting'));
  stage.say('history', `${(await outcomes()).length} delivered, in ${channel.accepted.length} messages`);
}

function pager(
  dispatcher: EmbeddedStack['dispatcher'],
  alertId: string,
  webhookId: string,
): (title: string, severity: 'critical' | 'warning') => Promise<void> {
  return (title, severity) =>
    dispatcher.dispatch({
      eventId: title,
      alertId,
      channel: { type: 'webhook', webhookId },
      message: { title, severity, state: 'ALERT', startTime: Date.now(), endTime: Date.now() },
    });
}
