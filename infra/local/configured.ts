import { checkedInhibitions } from '../../functions/admin/inhibitions.js';
import type { DeliverySettings } from '../../functions/contract/api/settings.js';
import { INTAKE_PATH } from '../../functions/contract/api/source.js';
import { readStackConfig } from '../../functions/contract/stack/environment.js';
import { declare, storesOf } from '../../functions/provision/declare.js';
import { inhibitionsItem } from '../../functions/store/hold/inhibitions.js';
import type { Logger } from '../../functions/telemetry/telemetry.js';
import type { Config } from '../config/model.js';
import { secretVariable } from '../config/secret-variable.js';
import { localClients } from './clients.js';
import { type PrintMessage, printing, withPrinting } from './printing.js';
import { type EmbeddedStack, LOOPBACK, startStack } from './stack.js';

/** No secret's name starts so. */
const OWN_TOKEN = 'token:';

interface ConfiguredOptions {
  logger: Logger;
  port?: number;
  print: PrintMessage;
  /** The destinations that are to send although they have no secret. */
  send: readonly string[];
  /** For a source whose secret is unset. */
  tokenOf(sourceId: string): string;
}

/** What a user needs to know of a configuration that has been loaded. `unset` names variables. */
export interface Loaded {
  printing: { id: string; service: string; unset: string[] }[];
  /** The ids of those that reach a real receiver. */
  sending: string[];
  sources: { id: string; url: string; token?: string; variable: string }[];
}

export interface ConfiguredStack extends EmbeddedStack {
  /** Makes what is declared exactly this. If it rejects, nothing has changed. */
  load(config: Config): Promise<Loaded>;
}

/** A file's `allowedHosts` are for its deployment, and must not shut out a receiver on this machine. */
function settingsOf({ settings }: Config): DeliverySettings {
  return { ...settings, allowedHosts: [...LOOPBACK, ...(settings.allowedHosts ?? [])] };
}

/** An embedded stack that declares a file as `provision` does, with secrets from variables. `first` is yet to be loaded. */
export async function startConfigured(
  first: Config,
  { print, send, tokenOf, ...options }: ConfiguredOptions,
): Promise<ConfiguredStack> {
  const readSecret = async (id: string): Promise<string> =>
    id.startsWith(OWN_TOKEN) ? tokenOf(id.slice(OWN_TOKEN.length)) : (process.env[secretVariable(id)] ?? '');
  const { stack, changeSettings } = await startStack(
    { ...options, ...settingsOf(first) },
    {
      readSecret,
      adapt: (config) => withPrinting(config, print),
    },
  );
  const stores = storesOf({ ...readStackConfig(stack.env), ...localClients(stack.env) });
  // `declare` would wait five seconds for workers to forget the old inhibitions, and a new stack has none.
  await inhibitionsItem(stores.health).update(() => ({
    inhibitions: checkedInhibitions(first.inhibitions.map((one) => ({ ...one, declared: true }))),
  }));

  async function load(config: Config): Promise<Loaded> {
    const loaded: Loaded = { printing: [], sending: [], sources: [] };
    const destinations = config.destinations.map((record) => {
      const { definition, references = [] } = record;
      const { id, service } = definition;
      if (service === 'route' || service === 'none') return record;
      const unset = references
        .map(({ secretId }) => secretVariable(secretId))
        .filter((name) => !process.env[name]);
      // Nobody is paged unless the user has asked for it, by setting its secrets or by naming it.
      const isAskedFor = references.length > 0 ? unset.length === 0 : send.includes(id);
      // A topic is on AWS, which the embedded stack never reaches.
      if (isAskedFor && service !== 'sns') {
        loaded.sending.push(id);
        return record;
      }
      loaded.printing.push({ id, service, unset: [...new Set(unset)] });
      return printing(record);
    });
    const sources = config.sources.map(({ definition, token }) => {
      if (!token) return { definition };
      const { id } = definition;
      const variable = secretVariable(token.secretId);
      const own = process.env[variable] ? undefined : tokenOf(id);
      loaded.sources.push({ id, url: stack.intakeUrl + INTAKE_PATH + id, token: own, variable });
      return { definition, token: own ? { secretId: OWN_TOKEN + id } : token };
    });
    await declare(stores, { destinations, sources, inhibitions: config.inhibitions });
    await changeSettings(settingsOf(config));
    return loaded;
  }
  return { ...stack, load };
}
