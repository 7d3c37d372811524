import { styleText } from 'node:util';
import type { Command } from 'commander';
import width from 'string-width';
import { fit, unicodeEscape } from '../../functions/util/text.js';

const MAX_CELL_CHARACTERS = 100;

const COLOURS = {
  healthy: 'green',
  delivered: 'green',
  ok: 'green',
  failed: 'red',
  unknown: 'red',
  skipped: 'gray',
  failing: 'red',
  rejected: 'red',
  exhausted: 'red',
  parked: 'red',
  'not loaded': 'red',
  disabled: 'yellow',
  waiting: 'yellow',
  retryable: 'yellow',
  throttled: 'yellow',
  superseded: 'gray',
} as const;

type Style = Parameters<typeof styleText>[0];
type Cell = string | number | Date | undefined;

/** Spells out the characters that could move the cursor, or reorder what is shown. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, unicodeEscape);
}

export function paint(style: Style, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

/** Colours one of our own words for an outcome. */
export function paintStatus(text: string): string {
  const word = text.trim();
  return Object.hasOwn(COLOURS, word) ? paint(COLOURS[word as keyof typeof COLOURS], text) : text;
}

/** A line of what is happening now. */
export function logLine(status: string, text: string): string {
  const time = paint('gray', new Date().toTimeString().slice(0, 8));
  return `${time}  ${paintStatus(status.padEnd(10))}  ${printable(text)}`;
}

export function printJson(value: unknown, indent?: number): void {
  console.log(JSON.stringify(value, null, indent).split('\n').map(printable).join('\n'));
}

/** Prints a result: as JSON, or as the lines for people, which have been made printable already. */
export function print(json: boolean | undefined, value: unknown, lines: () => string[]): void {
  if (json) printJson(value, 2);
  else console.log(lines().join('\n'));
}

export function printError(json: boolean, code: string, message: string): void {
  console.error(
    json ? printable(JSON.stringify({ error: { code, message } })) : `alertpost: ${printable(message)}`,
  );
}

/** An aligned table. The last column is not cut, since it often holds the cause. */
export function table(head: readonly string[], rows: readonly (readonly Cell[])[]): string[] {
  const texts = [head, ...rows].map((row) =>
    row.map((cell, column) => {
      const text = cell instanceof Date ? cell.toISOString().replace(/\.\d+Z$/, 'Z') : String(cell ?? '-');
      return fit(text, column === head.length - 1 ? 4 * MAX_CELL_CHARACTERS : MAX_CELL_CHARACTERS, {
        encode: printable,
      });
    }),
  );
  const widths = head.map((_, column) =>
    texts.reduce((most, row) => Math.max(most, width(row[column] ?? '')), 0),
  );
  return texts.map((row, index) => {
    const cells = row.map((text, column) =>
      column === head.length - 1 ? text : text + ' '.repeat((widths[column] ?? 0) - width(text)),
    );
    return index === 0 ? paint('bold', cells.join('  ')) : cells.map(paintStatus).join('  ');
  });
}

export function examples(...commands: string[]): string {
  return `\nExamples:\n${commands.map((command) => `  alertpost ${command}`).join('\n')}`;
}

export function addCommand(parent: Command, usage: string, description: string, ...shown: string[]): Command {
  return parent
    .command(usage)
    .description(description)
    .addHelpText('after', examples(...shown));
}
