import type { Command } from 'commander';
import {
  describeHold,
  describeLastError,
  describeNotes,
  describeSpan,
  joined,
  plural,
} from '../../functions/admin/words.js';
import { parseMatchers } from '../../functions/contract/api/matchers.js';
import type { Alert, AlertOptions, Match, TimelineEntry } from '../../functions/index.js';
import { fitsMatchers } from '../../functions/policy/route/match.js';
import { mapBounded } from '../../functions/util/bounded.js';
import { invalidInput, parseDuration } from './input.js';
import { type MatchFlags, matchOf, withMatch } from './match.js';
import { addCommand, paint, print, printable, table } from './output.js';
import { DEFAULT_LIMIT, printList, withPages } from './pages.js';
import { openSession } from './target.js';

const SINCE = 'a length of time such as 2h or 7d, or ISO 8601 with an offset';

export function addAlertCommands(program: Command): void {
  const add = addCommand.bind(undefined, program);
  const listing = add(
    'alerts',
    'list what is firing, the most severe first',
    'alerts',
    `alerts 'team=~"db|infra"' --severity critical`,
    'alerts --state resolved --since 2h --text "disk db-1"',
  );
  withPages(withMatch(listing))
    .option('--state <state>', 'firing, or resolved in the last 30 days')
    .option('--text <words>', 'only those that have each word in their title, ids, group or labels')
    .option('--since <time>', `only those that began or were resolved since: ${SINCE}`)
    .action(alerts);
  add('alert <id>', 'show one alert, and who was told when', 'alert 3f9c2a7b41d05e68').action(alert);
  const resolving = add(
    'resolve',
    'end alerts by hand, for all who were told',
    'resolve 3f9c2a7b41d05e68 --reason "host retired"',
    `resolve 'host="web-1"' --source prometheus`,
  );
  withMatch(resolving, 'ids-or-matchers', `ids from "alertpost alerts", or matchers such as 'host="web-1"'`)
    .option('--reason <text>', 'why, for those who were told')
    .action(resolve);
  add('noise', 'show which alerts fire and ping most', 'noise', 'noise --since 7d')
    .option('--since <time>', `${SINCE}; 30d by default`)
    .action(noise);
}

/** A date has a dash or a colon, and a length of time ends in its unit. */
function sinceOf(text: string | undefined): number | string | undefined {
  return text !== undefined && /^[^-:]*[a-z]\s*$/i.test(text)
    ? Date.now() - parseDuration(text, '--since') * 1000
    : text;
}

async function alerts(
  matchers: string[],
  flags: MatchFlags & Omit<AlertOptions, 'since'> & { since?: string },
  command: Command,
): Promise<void> {
  const { state, text, limit = DEFAULT_LIMIT, after } = flags;
  const options = { state, text, limit, after, match: matchOf(matchers, flags), since: sinceOf(flags.since) };
  const { admin, json } = await openSession(command);
  const all = await admin.alerts(options);
  const isNarrowed = [options.match, text, options.since, after].some((given) => given !== undefined);
  const rows = all.map((one) => [
    one.id,
    one.severity,
    one.since,
    describeSpan(+(one.resolvedAt ?? Date.now()) - +one.since),
    one.title,
    one.group,
    describeTold(one),
  ]);
  printList(json, all, options, isNarrowed || state ? 'No alert fits.' : 'Nothing is firing.', () =>
    table(['ID', 'SEVERITY', 'SINCE', 'FOR', 'TITLE', 'GROUP', 'TOLD'], rows),
  );
}

function describeTold({ told, heldBy }: Alert): string {
  const taken = told.filter(({ outcome }) => outcome === 'delivered');
  const notes = [
    taken.map(({ destinationId }) => destinationId).join(', ') || 'nobody',
    ...told.map((one) => !taken.includes(one) && `${one.outcome} for ${one.destinationId}`),
    ...heldBy.map(describeHold),
  ];
  return joined(notes) ?? '';
}

async function alert(id: string, _: unknown, command: Command): Promise<void> {
  const { admin, json } = await openSession(command);
  const one = await admin.alert(id);
  const fields = {
    Alert: one.alertId,
    Event: one.eventId,
    Source: one.sourceId,
    Group: one.group,
    Labels: Object.entries(one.labels)
      .map(([name, value]) => `${name}=${JSON.stringify(value)}`)
      .join(' '),
    Link: one.link,
    Since: one.since.toISOString(),
    'Last heard': one.lastHeardAt.toISOString(),
    Told: describeTold(one),
  };
  print(json, one, () => [
    paint('bold', printable(`[${one.state.toUpperCase()}, ${one.severity}] ${one.title}`)),
    ...(one.body ? one.body.split(/\r?\n/).map((line) => `  ${printable(line)}`) : []),
    '',
    ...Object.entries(fields).flatMap(([name, text]) => (text ? printable(`${name}: ${text}`) : [])),
    '',
    ...table(['WHEN', 'WHAT', 'DESTINATION', 'OUTCOME', 'NOTE'], one.timeline.map(rowOf)),
  ]);
}

function rowOf(entry: TimelineEntry): (string | Date | undefined)[] {
  if (entry.kind === 'firing')
    return [entry.at, `fires as ${entry.severity}`, undefined, undefined, undefined];
  if (entry.kind === 'resolved') return [entry.at, 'resolved', undefined, undefined, entry.reason];
  const { at, state, destinationId, outcome, dispatchedAt } = entry;
  const note = joined([
    outcome === 'delivered' && `after ${((+at - +dispatchedAt) / 1000).toFixed(1)} s`,
    describeNotes(entry),
    describeLastError(entry),
  ]);
  return [at, state === 'OK' ? 'resolve' : 'firing', destinationId, outcome, note];
}

async function resolve(
  given: string[],
  flags: MatchFlags & { reason?: string },
  command: Command,
): Promise<void> {
  const named = given.filter((text) => !/[=~]/.test(text));
  const match = matchOf(
    given.filter((text) => !named.includes(text)),
    flags,
  );
  if (named.length > 0 === (match !== undefined))
    throw invalidInput('Say what to resolve: either ids from "alertpost alerts", or a match');
  // As Alertmanager has it for a silence. Such a match is what an unset variable in a script gives.
  if (match && fitsUnlabelled(match))
    throw invalidInput(
      'This match also fits every alert that lacks those labels. Add a matcher or an option that needs a value',
    );
  const { admin, json } = await openSession(command);
  // All are looked up first, so that a mistyped id resolves nothing.
  const found = match
    ? await admin.alerts({ match })
    : await mapBounded([...new Set(named)], (id) => admin.alert(id));
  const firing = found.filter(({ state }) => state === 'firing');
  await mapBounded(firing, ({ id }) => admin.resolve(id, { reason: flags.reason }));
  print(json, { resolved: firing.map(({ id }) => id) }, () => [
    ...firing.map(({ id, title }) => printable(`${id}  ${title}`)),
    firing.length > 0
      ? `Resolved ${plural(firing.length, 'alert')}. One whose sender goes on firing opens again.`
      : 'No firing alert fits, so nothing was resolved.',
  ]);
}

function fitsUnlabelled({ matchers = [], ...fields }: Match): boolean {
  return !Object.values(fields).some(Boolean) && fitsMatchers(matchers.flatMap(parseMatchers), {});
}

async function noise({ since }: { since?: string }, command: Command): Promise<void> {
  const options = { since: sinceOf(since) };
  const { admin, json } = await openSession(command);
  const all = await admin.noise(options);
  const rows = all.map((one) => [
    one.alertId,
    one.pings,
    one.incidents,
    one.shortIncidents,
    describeSpan(one.firingSeconds * 1000),
  ]);
  printList(json, all, {}, 'Nothing has fired in that time.', () =>
    table(['ALERT', 'PINGS', 'INCIDENTS', 'WITHIN 5 MIN', 'FIRING FOR'], rows),
  );
}
