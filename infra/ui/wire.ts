/** Where the counts of a refresh stop. */
export const COUNT_UP_TO = 200;

/** JSON that keeps dates. Users' text is never a number, so none can pass for one. */
export function toWire(value: unknown): string {
  return JSON.stringify(value ?? null, function (this: Record<string, unknown>, key: string, plain: unknown) {
    return this[key] instanceof Date ? { $date: this[key].getTime() } : plain;
  });
}

export function fromWire(text: string): unknown {
  return JSON.parse(text, (_, value) => (typeof value?.$date === 'number' ? new Date(value.$date) : value));
}
