import { posted } from '../intake/leases.js';

export const REPLICAS = ['a', 'b'];

/** An alert with seven labels beside its replica's, as a node exporter's rule gives it. */
export function nodeAlert(index: number, rest) {
  return posted({
    instance: `web-${index}`,
    job: 'node',
    cluster: 'eu-west-1',
    team: 'infra',
    mountpoint: '/var/lib',
    severity: 'warning',
    ...rest,
  });
}

export function requireTaken({ statusCode }): void {
  if (statusCode !== 200) throw new Error(`The intake answered ${statusCode}`);
}
