import { parse } from 'yaml';
import { importAlertmanager } from '../../../infra/config/alertmanager/import.js';
import { parseConfig } from '../../../infra/config/config.js';
import { routeOf } from '../../../infra/config/route.js';

/** Imports a file's text or its value, and reads the result as `config check` and `config route` do. */
export function imported(file) {
  const text = typeof file === 'string' ? file : JSON.stringify(file, null, 1);
  const { config, secrets, notes } = importAlertmanager(text, 'old.yml');
  const checked = parseConfig(config, 'new.yaml');
  const route = (labels) => routeOf(checked, { labels: { job: 'any', ...labels } });
  return {
    ...parse(config),
    config,
    secrets,
    notes: notes.map(({ lines, text }) => `${lines}: ${text}`),
    route,
    targets: (labels) => route(labels).targets,
  };
}

/** A receiver that tells someone. */
export const hook = (name) => ({ name, webhook_configs: [{ url: 'https://example.com/s3cret' }] });
