import { sleep } from '../../../functions/util/timers.js';
import { between, chance, pick } from '../clock.js';
import { isLeftOut } from './checker/jobs.js';
import { alertmanager, evaluator, prometheus } from './senders.js';

const SEVERITIES = ['critical', 'error', 'warning', 'warning'];

/** A seed's alerts, which have few names, nodes and teams between them, and how they come and go. */
export class Alerts {
  /** Calls the API of the Prometheus source, if there is one. */
  api;
  #stack;
  #senders = {};
  #crowd = [];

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
    const add = (source, labels, entry = entries[source] ?? pick(destinations.entries)) => {
      const name = `a${facts.alerts.length + 1}`;
      const alert = {
        name,
        source,
        entry,
        labels: { ...labels, instance: name },
        severity: pick(SEVERITIES),
      };
      facts.alerts.push({ ...alert, jobs: [], gaps: [] });
      return facts.alerts.at(-1);
    };
    const anySource = () => pick(Object.keys(this.#senders));
    for (let left = between(2, 6); left > 0; left--) {
      const { name, source, entry, labels } = add(anySource(), anyLabels());
      facts.note(`alert ${name} from ${source} to ${entry} ${JSON.stringify(labels)}`);
    }
    if (!has.crowd) return;
    const [source, labels] = [anySource(), { ...anyLabels(), alertname: 'Crowd' }];
    const entry = entries[source] ?? pick(destinations.entries);
    this.#crowd = Array.from({ length: between(105, 130) }, () => add(source, labels, entry));
    facts.note(`the others are from ${source} to ${entry} ${JSON.stringify(labels)}`);
  }

  /** One act. Some changes fall within moments of each other, so that they race. */
  play(lengthMs) {
    const { facts, has } = this.#stack;
    const [startedAt, shared] = [Date.now(), [0, 1, 2].map(() => between(0, lengthMs))];
    const anyTime = () => (chance(0.3) ? pick(shared) + between(0, pick([100, 3000])) : between(0, lengthMs));
    const playSome = async (count, choose) => {
      const times = Array.from({ length: count }, anyTime);
      if (chance(0.3)) times.push(pick(times) + between(1, 15_000));
      for (const [index, ms] of times.sort((a, b) => a - b).entries()) {
        await sleep(Math.max(2, startedAt + ms - Date.now()));
        const changes = choose(index);
        if (changes.length > 0) await this.#senders[changes[0].alert.source](changes);
      }
    };
    const nextOrGap = (alert) => {
      const mayLeave = has.gaps && alert.source === 'alertmanager' && alert.jobs.at(-1)?.state === 'ALERT';
      return [isLeftOut(alert) || (mayLeave && chance(0.5)) ? { alert, state: 'gap' } : nextOf(alert)];
    };
    const few = facts.alerts.filter((alert) => !this.#crowd.includes(alert));
    return Promise.all([
      ...few.map((alert) => playSome(between(1, 5), () => nextOrGap(alert))),
      playSome(3, (index) => this.#crowd.filter(() => chance(index === 0 ? 0.95 : 0.1)).map(nextOf)),
    ]);
  }

  async resolveSome() {
    const odds = pick([0, 0.5, 1, 1]);
    for (const [source, tell] of Object.entries(this.#senders)) {
      const ending = this.#stack.facts.alerts
        .filter((alert) => alert.source === source && !isLeftOut(alert))
        .flatMap(({ jobs }) => jobs.slice(-1))
        .filter(({ state }) => state === 'ALERT' && chance(odds));
      if (ending.length > 0)
        await tell(ending.map(({ alert, severity }) => ({ alert, state: 'OK', severity })));
    }
  }
}

function anyLabels() {
  return {
    alertname: pick(['Node', 'Disk', 'Disk']),
    node: pick(['n1', 'n1', 'n2']),
    ...pick([{ team: 'db' }, { team: 'db' }, { team: 'web' }, {}]),
  };
}

/** A source's severity is a label, so only an evaluator's alert repeats or changes it. */
function nextOf(alert) {
  const { state = 'OK', severity = alert.severity } = alert.jobs.at(-1) ?? {};
  const isJob = alert.source === 'evaluator';
  if (state === 'ALERT' && (!isJob || chance(0.6))) return { alert, state: 'OK', severity };
  return { alert, state: 'ALERT', severity: isJob && chance(0.5) ? pick(SEVERITIES) : severity };
}
