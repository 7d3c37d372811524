export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

export function figure(value: number, digits = 0): string {
  return value.toLocaleString('en-US', { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

/** Prints a Markdown table. The first row is its heading. */
export function table(rows: readonly string[][]): void {
  const widths = rows[0].map((_, column) => Math.max(3, ...rows.map((row) => row[column].length)));
  const line = (row: string[]) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`;
  const [heading, ...body] = rows;
  console.log(`${[heading, widths.map((width) => '-'.repeat(width)), ...body].map(line).join('\n')}\n`);
}

export function atMost(limit: number, measure: string, value: number): void {
  verdict(value <= limit, measure, value, `at most ${limit}`);
}

export function atLeast(limit: number, measure: string, value: number): void {
  verdict(value >= limit, measure, value, `at least ${limit}`);
}

function verdict(isMet: boolean, measure: string, value: number, target: string): void {
  console.log(`${isMet ? 'met   ' : 'MISSED'} ${measure}: ${figure(value, 3)} (${target})`);
}
