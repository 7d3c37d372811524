import { createHmac, randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as wait } from 'node:timers/promises';
import { describeError } from '../../functions/contract/api/errors.js';
import type { Logger } from '../../functions/telemetry/telemetry.js';
import { parseConfig, warningsOf } from '../config/config.js';
import type { Config } from '../config/model.js';
import { failuresOf } from '../config/route.js';
import { type Loaded, startConfigured } from '../local/configured.js';
import type { EmbeddedStack } from '../local/index.js';
import { readText } from './input.js';
import { logLine, printable, printJson } from './output.js';
import { stateFile } from './running-local.js';

const READ_EVERY_MS = 300;

/** The same after a restart, so that a sender's configuration stays valid. */
function tokenOf(sourceId: string): string {
  const file = stateFile('local.key');
  if (!existsSync(file)) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, randomBytes(32), { mode: 0o600 });
  }
  return `apt_${createHmac('sha256', readFileSync(file)).update(sourceId).digest('base64url')}`;
}

/** Starts the embedded stack on a configuration file, and keeps it in step with that file. */
export async function startOnConfig(
  path: string,
  { json, ...options }: { json: boolean; logger: Logger; port?: number; send: string[] },
): Promise<EmbeddedStack> {
  const say = (message: string, fields: object, line: string, more: string[] = []): void =>
    json
      ? printJson({ time: new Date(), message, ...fields })
      : console.log([logLine(message, line), ...more.map((text) => `  ${printable(text)}`)].join('\n'));
  const first = await readText(path);
  const config = parseConfig(first, path);
  const stack = await startConfigured(config, {
    ...options,
    tokenOf,
    print: (destinationId, text) => say('printed', { destinationId, text }, destinationId, text.split('\n')),
  });
  const load = async (next: Config): Promise<void> => {
    const loaded = await stack.load(next);
    const unsent = options.send.filter((id) => !loaded.sending.includes(id));
    const warnings = [
      ...warningsOf(next),
      ...failuresOf(next),
      ...unsent.map(
        (id) => `--send ${id} has no effect, since it names no destination that sends without a secret`,
      ),
    ];
    say('loaded', { ...loaded, warnings }, path, [
      ...describe(loaded),
      ...warnings.map((one) => `Warning: ${one}.`),
    ]);
  };
  const refuse = (error: string): void =>
    say('not loaded', { error }, `${error}. The last good configuration stays.`);
  await load(config).catch(async (error: unknown) => {
    await stack.stop();
    throw error;
  });

  const stopping = new AbortController();
  // It is read by its name each time, since a watcher loses a file that an editor replaces.
  const watching = (async () => {
    let last = first;
    while (await wait(READ_EVERY_MS, true, { signal: stopping.signal }).catch(() => false)) {
      const before = last;
      try {
        last = await readText(path).catch((error: unknown) => {
          last = describeError(error);
          throw error;
        });
        if (last !== before) await load(parseConfig(last, path));
      } catch (error) {
        if (last !== before) refuse(describeError(error));
      }
    }
  })();
  return {
    ...stack,
    async stop() {
      stopping.abort();
      await watching;
      await stack.stop();
    },
  };
}

function describe({ printing, sending, sources }: Loaded): string[] {
  return [
    ...printing.map(({ id, service, unset }) => {
      const lacking = unset.join(' and ') || `--send ${id}`;
      return `${id} prints its messages and sends nothing${service === 'sns' ? '' : `, without ${lacking}`}.`;
    }),
    ...(sending.length > 0 ? [`These send for real: ${sending.join(', ')}.`] : []),
    ...sources.map(
      ({ id, url, token, variable }) =>
        `${id} takes alerts at ${url} with the token ${token ?? `in ${variable}`}`,
    ),
  ];
}
