import type { VNode } from 'preact';
import { hrefOf, readAddress } from '../address.js';
import { writeMatcher } from './search.js';

/** Each narrows the search to itself. Unless it `isWhole`, it leaves out the two that a card shows anyway. */
export function Labels({ labels, isWhole }: { labels: Record<string, string>; isWhole?: boolean }): VNode {
  const { search = '', severity, state } = readAddress().fields;
  const hrefFor = (matcher: string): string =>
    hrefOf('alerts', {
      search: search.includes(matcher) ? search : `${search} ${matcher}`.trim(),
      severity,
      state,
    });
  return (
    <p class="labels">
      {Object.entries(labels)
        .filter(([name]) => isWhole || !['alertname', 'severity'].includes(name))
        .map(([name, value]) => (
          <a key={name} href={hrefFor(writeMatcher(name, value))}>
            <bdi>{name}</bdi>=<bdi>{value}</bdi>
          </a>
        ))}
    </p>
  );
}
