import { AlertpostError, describeError } from '../../../functions/contract/api/errors.js';
import { referencesOf } from '../../../functions/contract/api/route.js';
import { parseConfig } from '../config.js';
import { readYaml } from '../yaml.js';
import { secondsOf } from './duration.js';
import { inhibitionsOf } from './inhibitions.js';
import { Part } from './part.js';
import { printConfig } from './print.js';
import { Receivers } from './receivers.js';
import { type Note, Report } from './report.js';
import { treeOf } from './routes.js';
import { rulesOf } from './rules.js';
import { intervalsOf } from './schedules.js';
import { type NamedSecret, Secret, SecretNames } from './secrets.js';

const SOURCE = 'prometheus';
const ROUTE = 'routes';
const DEFAULT_LEASE_SECONDS = 300;

const STARTTLS =
  'STARTTLS is used wherever the server offers it, and its certificate is checked, so give ca for one of your own';

/** What to do instead, for the keys that people will miss. */
const ADVICE = new Map([
  ['templates', 'titleTemplate and bodyTemplate take the place of Go templates'],
  ['proxy_url', 'settings.proxyUrl is the proxy of every webhook'],
  ['insecure_skip_verify', 'certificates are always checked, so give ca for one of your own'],
  ['require_tls', STARTTLS],
  ['smtp_require_tls', STARTTLS],
  ['responders', 'the team of the API key gets the alert'],
]);

export interface Imported {
  /** The text of an alertpost.yaml. */
  config: string;
  secrets: NamedSecret[];
  notes: Note[];
}

/** Translates the text of Alertmanager's file. Neither the result nor an error holds any of its secrets. */
export function importAlertmanager(text: string, name: string): Imported {
  const { value, lineOf } = readYaml(text, name);
  const file = new Part({ name, lineOf }, value);
  const root = file.get('route').required();
  const report = new Report();
  const receivers = new Receivers(file, report);
  const tree = treeOf(root, { receivers, intervals: intervalsOf(file, report), report });
  const id = receivers.ids.take(ROUTE);
  const route = { service: 'route', rules: rulesOf(tree, receivers.notImported, report) };
  const inhibitions = inhibitionsOf(file.get('inhibit_rules'), tree.options.groupWaitSeconds, report);
  noteTheRest(file, report);

  const secrets = new SecretNames();
  const token = secrets.reference(new Secret('a new random text, for Prometheus to send'), `${SOURCE}/token`);
  const isNamed = referencesOf({ id, ...route }).some((one) => one.id === receivers.notImported);
  const destinations = receivers
    .destinations(root.get('receiver'), isNamed)
    .map(([key, fields]): [string, object] => [key, secrets.referencesIn(fields, key)]);
  const config = printConfig({
    sources: [[SOURCE, { format: 'prometheus', to: id, token }]],
    destinations: [[id, route], ...destinations],
    inhibitions: inhibitions.map(({ id: key, ...fields }) => [key, fields]),
  });
  try {
    parseConfig(config, 'the result');
  } catch (error) {
    throw new AlertpostError('invalid_input', `Cannot import ${name}: ${describeError(error)}`);
  }
  return { config, secrets: secrets.all, notes: report.notes };
}

function noteTheRest(file: Part, report: Report): void {
  const timeout = file.get('global').get('resolve_timeout');
  if (timeout.isSet && secondsOf(timeout) !== DEFAULT_LEASE_SECONDS)
    report.add(timeout, 'left out. An alert without an end lasts five minutes; those of Prometheus have one');
  for (const part of file.unread()) {
    const advice = ADVICE.get(part.name) ?? (part.hasTemplate ? 'alertpost runs no Go templates' : undefined);
    report.add(part, advice ? `left out; ${advice}` : 'left out');
  }
}
