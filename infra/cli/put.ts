import { type Command, Option } from 'commander';
import type * as z from 'zod';
import type { Destination, NotifyOptions, Schedule } from '../../functions/index.js';
import { receiverOf, SERVICES } from '../../functions/receivers/destination.js';
import {
  invalidInput,
  parseDuration,
  readObject,
  readText,
  readVariable,
  repeatable,
  splitPair,
} from './input.js';
import { examples, print } from './output.js';
import { openSession } from './target.js';

interface PutFlags {
  file?: string;
  service?: string;
  name?: string;
  team?: string;
  fallback?: string;
  fallbackAfter?: number;
  fallbackFrom?: string;
  rate?: string;
  digest: boolean;
  holdResolve?: string;
  sendResolved: boolean;
  muteDuring?: string[];
  activeDuring?: string[];
  set?: string[];
  fromEnv?: string[];
  fromFile?: string[];
  url?: string;
}

export function addPutCommand(group: Command): void {
  group
    .command('put')
    .description(
      'create or replace a destination; secrets come from the environment, a file or standard input',
    )
    .argument('[id]', "the destination's id")
    .option('--file <file>', 'the destination as JSON, or - for standard input')
    .option('--service <service>', SERVICES.join(', '))
    .option('--set <field=value>', 'a field that is not secret; may be repeated', repeatable)
    .option('--from-env <field=VARIABLE>', 'take a field from a variable; may be repeated', repeatable)
    .option(
      '--from-file <field=file>',
      'take a field from a file, or - for standard input; may be repeated',
      repeatable,
    )
    .option('--name <name>', 'a name for people')
    .option('--team <id>', "take only this team's jobs")
    .option('--fallback <id>', 'the destination that also gets late and parked firings')
    .option('--fallback-after <seconds>', 'when a firing is late; 60 by default', Number)
    .option('--fallback-from <severity>', 'the lowest severity that goes to the fallback; info by default')
    .option(
      '--rate <count/period>',
      "the most requests that it takes, such as 10/1m; by default its vendor's",
    )
    .option('--no-digest', 'never let notifications share a chat message')
    .option('--hold-resolve <duration>', 'how long a resolve waits for the alert to fire again, such as 2m')
    .option('--no-send-resolved', 'let a resolve only edit what can be edited')
    .option('--mute-during <schedule>', 'hold firings at these times; may be repeated', repeatable)
    .option('--active-during <schedule>', 'hold firings at all other times; may be repeated', repeatable)
    .addOption(new Option('--url <url>').hideHelp())
    .addHelpText(
      'after',
      examples(
        'destinations put ops --service slack --from-env url=SLACK_URL',
        "destinations put bot --service slack --from-env token=SLACK_TOKEN --set channel=C123 --set 'mention=<!here>'",
        'destinations put pager --service pagerduty --from-file routingKey=key.txt --fallback ops',
        'destinations put api --service generic --from-env url=API_URL --from-env headers.Authorization=API_AUTH',
        "destinations put office --service slack --from-env url=SLACK_URL --active-during 'weekdays=monday:friday times=09:00-17:00 timeZone=Europe/Berlin'",
        'destinations put --file ops.json',
      ),
    )
    .action(put);
}

async function put(id: string | undefined, flags: PutFlags, command: Command): Promise<void> {
  if (flags.url !== undefined) {
    throw invalidInput(
      'A URL is a secret, and arguments show in shell history. Use --from-env url=VARIABLE or --from-file url=FILE',
    );
  }
  const { service, name, team: teamId, fallback: fallbackId, fallbackAfter: fallbackAfterSeconds } = flags;
  const storms = {
    fallbackFrom: flags.fallbackFrom,
    rateLimit: flags.rate === undefined ? undefined : parseRate(flags.rate),
    digest: flags.digest ? undefined : false,
  };
  const given = Object.entries({
    id,
    service,
    name,
    teamId,
    fallbackId,
    fallbackAfterSeconds,
    ...storms,
    ...notifyOptionsOf(flags),
  }).filter(([, value]) => value !== undefined);
  const destination: Record<string, unknown> = {
    ...(flags.file && (await readObject(flags.file))),
    ...Object.fromEntries(given),
  };
  for (const [field, text] of (flags.set ?? []).map((pair) => splitPair(pair, '--set'))) {
    destination[field] = settingOf(destination, field, text);
  }
  const set = (path: string, value: string): void => {
    const [, field = path, key] = /^(headers|queryParams)\.(.+)$/.exec(path) ?? [];
    destination[field] = key === undefined ? value : { ...(destination[field] as object), [key]: value };
  };
  for (const [field, variable] of (flags.fromEnv ?? []).map((pair) => splitPair(pair, '--from-env'))) {
    set(field, readVariable(variable, '--from-env'));
  }
  for (const [field, path] of (flags.fromFile ?? []).map((pair) => splitPair(pair, '--from-file'))) {
    set(field, (await readText(path, `the file for ${field}`)).trim());
  }
  const { admin, json } = await openSession(command);
  const { warnings } = await admin.putDestination(destination as Destination);
  print(json, { id: destination.id, result: 'saved', ...(warnings.length > 0 && { warnings }) }, () => [
    ...warnings.map((warning) => `Warning: ${warning}.`),
    `Saved ${destination.id}. Try it with "alertpost destinations test ${destination.id}".`,
  ]);
}

function notifyOptionsOf({ holdResolve, sendResolved, muteDuring, activeDuring }: PutFlags): NotifyOptions {
  return {
    holdResolveSeconds: holdResolve === undefined ? undefined : parseDuration(holdResolve, '--hold-resolve'),
    sendResolved: sendResolved ? undefined : false,
    muteDuring: muteDuring?.map((text) => parseSchedule(text, '--mute-during')),
    activeDuring: activeDuring?.map((text) => parseSchedule(text, '--active-during')),
  };
}

/** Fields have spaces between them, and a list's entries commas. Saving checks the names and the values. */
function parseSchedule(text: string, flag: string): Schedule {
  const pairs = text
    .trim()
    .split(/(?<![,\s])\s+/)
    .map((pair) => pair.split('='));
  if (pairs.some(({ length }) => length !== 2) || new Set(pairs.map(([field]) => field)).size < pairs.length)
    throw invalidInput(
      `${flag} takes fields, each once, such as 'weekdays=saturday,sunday times=09:00-17:00 timeZone=Europe/Berlin'`,
    );
  return Object.fromEntries(
    pairs.map(([field, value = '']) => [field, field === 'timeZone' ? value : value.split(/,\s*/)]),
  );
}

function parseRate(text: string): { count: number; perSeconds: number } {
  const [, count, period = ''] = /^\s*(\d+)\s*\/\s*(.+)$/.exec(text) ?? [];
  if (count === undefined)
    throw invalidInput('--rate takes a count and a period, such as 1/s, 10/1m or 25/5m');
  return {
    count: Number(count),
    perSeconds: parseDuration(period.replace(/^(?=\D)/, '1'), "--rate's period"),
  };
}

/** The value of `--set`, as the type that its field takes. A list's items add up. */
function settingOf(destination: Record<string, unknown>, field: string, text: string): unknown {
  const { schema, secrets } = receiverOf(destination);
  const [name = field] = field.split('.');
  if (secrets[name] === 'always')
    throw invalidInput(
      `${name} is a secret, and arguments show in shell history. Use --from-env or --from-file`,
    );
  const type: z.ZodType | undefined = schema.shape[field];
  const isTaken = (value: unknown): boolean =>
    !type
      ?.safeParse(value)
      .error?.issues.some(({ code, path }) => code === 'invalid_type' && path.length === 0);
  const list = [...[destination[field] ?? []].flat(), text];
  const truth = { true: true, false: false }[text.toLowerCase()];
  return [text, truth ?? text, text.trim() === '' ? text : Number(text), list].find(isTaken) ?? text;
}
