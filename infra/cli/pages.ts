import type { Command } from 'commander';
import type { Paged, PageOptions } from '../../functions/index.js';
import { print, printable } from './output.js';

/** For the lists that have no natural end. */
export const DEFAULT_LIMIT = 50;

export function withPages(command: Command): Command {
  return command
    .option('--limit <count>', 'the most to show', Number)
    .option('--after <cursor>', 'go on where an earlier call stopped');
}

/** A list, or the words for an empty one, and then how to go on if there may be more. */
export function printList<Item extends object>(
  json: boolean,
  items: Paged<Item>[],
  { limit }: PageOptions,
  ifEmpty: string,
  lines: () => string[],
): void {
  const more = items.length === limit ? ['', `There may be more: add --after '${items.at(-1)?.cursor}'`] : [];
  print(json, items, () => (items.length === 0 ? [printable(ifEmpty)] : [...lines(), ...more]));
}
