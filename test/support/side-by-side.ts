import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

// One Prometheus that feeds alertpost and Alertmanager, which have the same rules and their own default waits.

/** An alert, and the seconds from and until which it fires. */
interface Fault {
  name: string;
  instance: string;
  severity: 'critical' | 'warning';
  during: [from: number, until: number][];
}

/** Each scene has a receiver of its own, so that they can overlap. */
export interface Scene {
  faults: Fault[];
  /** The second at which it starts, from which all its times count. */
  start?: number;
  /** `NodeDown` inhibits the warnings of its node. */
  hasInhibition?: boolean;
  /** Its receiver answers 503 for so long from the start. */
  outageSeconds?: number;
  /** For alertpost's destination alone. */
  options?: object;
}

export const SYSTEMS = ['alertpost', 'alertmanager'];
/** It sends Alertmanager's body, so that one reader counts for both. */
export const HOOK = { service: 'generic', format: 'alertmanager', groupBy: ['alertname'] };
const SYMPTOMS = [
  'TargetDown',
  'PodNotReady',
  'HighErrorRate',
  'HighLatency',
  'ReplicasMissing',
  'ProbeFailed',
];
const DISCOVERY_TRIES = 600;

export function fault(name: string, severity: Fault['severity'], ...during: Fault['during']): Fault {
  return { name, instance: name, severity, during };
}

/** `NodeDown`, and 40 warnings of six names, whose starts are spread over so many seconds. */
export function deadNode(spreadSeconds: number): Fault[] {
  const symptoms = Array.from({ length: 40 }, (_, index) => ({
    ...fault(SYMPTOMS[index % SYMPTOMS.length], 'warning', [(index * spreadSeconds) / 40, Infinity]),
    instance: `pod-${index}`,
  }));
  return [fault('NodeDown', 'critical', [0, Infinity]), ...symptoms];
}

/** Serves the metrics and every receiver. It also stands in as a third Alertmanager, to note what Prometheus really sent. */
export async function startSideBySide(scenes: Record<string, Scene>) {
  const ids = Object.keys(scenes);
  const requests = [];
  let startedAt = Infinity;
  let isScraped = false;
  const secondsOf = (id: string) => (performance.now() - startedAt) / 1000 - (scenes[id].start ?? 0);

  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    const [, from, id] = request.url.split('/');
    if (from === 'metrics') {
      isScraped = true;
      response.writeHead(200, { 'content-type': 'text/plain; version=0.0.4' });
      return response.end(ids.map((one) => metricsOf(one, scenes[one], secondsOf(one))).join(''));
    }
    const json = JSON.parse(body);
    if (from === 'prometheus')
      for (const one of ids) {
        const alerts = json.filter(({ labels }) => labels.scene === one);
        if (alerts.length > 0) requests.push({ from, id: one, seconds: secondsOf(one), alerts });
      }
    else if (secondsOf(id) < scenes[id].outageSeconds) response.statusCode = 503;
    else requests.push({ from, id, seconds: secondsOf(id), status: json.status, alerts: json.alerts });
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${server.address().port}`;

  const inhibited = ids.filter((id) => scenes[id].hasInhibition).join('|');
  const [cause, symptom] = [['alertname="NodeDown"'], ['severity="warning"', `scene=~"${inhibited}"`]];
  const equal = ['scene', 'node'];

  return {
    close: () => void server.close().closeAllConnections(),

    /** Returns the source's token. */
    async configureAlertpost(admin): Promise<string> {
      for (const id of ids)
        await admin.putDestination({
          id,
          url: `http://${host}/alertpost/${id}`,
          ...HOOK,
          ...scenes[id].options,
        });
      const rules = ids.map((id) => ({ match: { matchers: [`scene="${id}"`] }, to: id }));
      await admin.putDestination({ id: 'by-scene', service: 'route', rules });
      return (await admin.putSource({ id: 'prometheus', format: 'prometheus', to: 'by-scene' })).token;
    },

    /** It takes five seconds, which Prometheus can use to start. */
    saveInhibition: (admin) =>
      admin.putInhibition({ id: 'node', when: { matchers: cause }, hold: { matchers: symptom }, equal }),

    alertmanagerConfig: JSON.stringify({
      route: {
        receiver: ids[0],
        group_by: HOOK.groupBy,
        routes: ids.map((id) => ({ matchers: [`scene="${id}"`], receiver: id })),
      },
      receivers: ids.map((id) => ({
        name: id,
        webhook_configs: [{ url: `http://${host}/alertmanager/${id}` }],
      })),
      inhibit_rules: [{ source_matchers: cause, target_matchers: symptom, equal }],
    }),

    prometheusFiles(intakeUrl: string, token: string, alertmanagerHost: string): Record<string, string> {
      const at = (target: string, more = {}) => ({ static_configs: [{ targets: [target] }], ...more });
      const names = new Set(Object.values(scenes).flatMap(({ faults }) => faults.map(({ name }) => name)));
      const rules = [...names].map((name) => ({ alert: name, expr: `fault{name="${name}"}` }));
      const ours = { path_prefix: '/v1/sources/prometheus', authorization: { credentials: token } };
      return {
        'rules.yml': JSON.stringify({ groups: [{ name: 'faults', rules }] }),
        'prometheus.yml': JSON.stringify({
          global: { scrape_interval: '1s', evaluation_interval: '1s' },
          rule_files: ['rules.yml'],
          scrape_configs: [at(host, { job_name: 'faults', honor_labels: true })],
          alerting: {
            alertmanagers: [
              at(new URL(intakeUrl).host, ours),
              at(alertmanagerHost),
              at(host, { path_prefix: '/prometheus' }),
            ],
          },
        }),
      };
    },

    /** Starts the scenes. Prometheus drops what fires before it has found where to send. */
    async begin(prometheusHost: string): Promise<void> {
      for (let tries = 0; tries < DISCOVERY_TRIES; tries++, await sleep(100)) {
        if (!isScraped) continue;
        const { data } = await (await fetch(`http://${prometheusHost}/api/v1/alertmanagers`)).json();
        if (data.activeAlertmanagers.length <= SYSTEMS.length) continue;
        startedAt = performance.now();
        return;
      }
      throw new Error('Prometheus has not found its targets');
    },

    /** What has come of a scene from one of the systems, or from `prometheus`. */
    heard(from: string, id: string) {
      const messages = requests.filter((one) => one.from === from && one.id === id);
      const count = (status: string) => messages.filter((one) => one.status === status).length;
      return {
        messages,
        firstAt: messages[0]?.seconds,
        pings: count('firing'),
        resolves: count('resolved'),
        named: instancesOf(messages),
      };
    },
  };
}

export function instancesOf(messages): string[] {
  return [
    ...new Set<string>(messages.flatMap(({ alerts }) => alerts.map(({ labels }) => labels.instance))),
  ].sort();
}

function metricsOf(id: string, { faults }: Scene, seconds: number): string {
  return faults
    .filter(({ during }) => during.some(([from, until]) => from <= seconds && seconds < until))
    .map(
      ({ name, instance, severity }) =>
        `fault{scene="${id}",node="node-7",name="${name}",instance="${instance}",severity="${severity}"} 1\n`,
    )
    .join('');
}
