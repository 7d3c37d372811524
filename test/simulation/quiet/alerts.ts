import { sleep } from '../../../functions/util/timers.js';
import { between, chance, pick } from '../clock.js';
import { alertmanager, evaluator, prometheus } from './senders.js';

const SEVERITIES = ['critical', 'error', 'warning', 'warning'];

/** A seed's alerts, which have few names, nodes and teams between them, and how they come and go. */
export class Alerts {
  /** Calls the API of the Prometheus source, if there is one. */
  api;
  #stack;
  #senders = {};

  constructor(stack) {
    this.#stack = stack;
  }

  async create() {
    const stack = this.#stack;
    const { facts, has, destinations, intake } = stack;
    const entries = {};
    for (const [format, sender] of Object.entries({ prometheus, alertmanager })) {
      if (!has[format]) continue;
      entries[format] = pick(destinations.entries);
      const isManaged = format === 'prometheus';
      const api = await intake.open({
        id: format,
        format,
        to: entries[format],
        ...(isManaged && { manage: true }),
      });
      if (isManaged) this.api = api;
      this.#senders[format] = sender(stack, api);
    }
    if (Object.keys(entries).length === 0 || chance(0.4)) this.#senders.evaluator = evaluator(stack);
    for (let left = between(2, 6); left > 0; left--) {
      const [name, source] = [`a${facts.alerts.length + 1}`, pick(Object.keys(this.#senders))];
      const labels = {
        alertname: pick(['Node', 'Disk', 'Disk']),
        instance: name,
        node: pick(['n1', 'n1', 'n2']),
        ...pick([{ team: 'db' }, { team: 'db' }, { team: 'web' }, {}]),
      };
      const entry = entries[source] ?? pick(destinations.entries);
      facts.alerts.push({ name, source, entry, labels, severity: pick(SEVERITIES), jobs: [] });
      facts.note(`alert ${name} from ${source} to ${entry} ${JSON.stringify(labels)}`);
    }
  }

  /** One act. Some changes fall within moments of each other, so that they race. */
  play(lengthMs) {
    const [startedAt, shared] = [Date.now(), [0, 1, 2].map(() => between(0, lengthMs))];
    const anyTime = () => (chance(0.3) ? pick(shared) + between(0, pick([100, 3000])) : between(0, lengthMs));
    const playOne = async (alert) => {
      const times = Array.from({ length: between(1, 5) }, anyTime);
      if (chance(0.3)) times.push(pick(times) + between(1, 15_000));
      for (const ms of times.sort((a, b) => a - b)) {
        await sleep(Math.max(2, startedAt + ms - Date.now()));
        await this.#senders[alert.source]([nextOf(alert)]);
      }
    };
    return Promise.all(this.#stack.facts.alerts.map(playOne));
  }

  async resolveSome() {
    const odds = pick([0, 0.5, 1, 1]);
    for (const [source, tell] of Object.entries(this.#senders)) {
      const last = this.#stack.facts.alerts.flatMap((alert) =>
        alert.source === source ? alert.jobs.slice(-1) : [],
      );
      const ending = last.filter(({ state }) => state === 'ALERT' && chance(odds));
      if (ending.length > 0)
        await tell(ending.map(({ alert, severity }) => ({ alert, state: 'OK', severity })));
    }
  }
}

/** A source's severity is a label, so only an evaluator's alert repeats or changes it. */
function nextOf(alert) {
  const { state = 'OK', severity = alert.severity } = alert.jobs.at(-1) ?? {};
  const isJob = alert.source === 'evaluator';
  if (state === 'ALERT' && (!isJob || chance(0.6))) return { alert, state: 'OK', severity };
  return { alert, state: 'ALERT', severity: isJob && chance(0.5) ? pick(SEVERITIES) : severity };
}
