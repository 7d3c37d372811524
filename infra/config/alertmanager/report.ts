import type * as z from 'zod';
import type { Part } from './part.js';

/** Something that was left out or changed, with each line of the old file that it concerns. */
export interface Note {
  lines: number[];
  text: string;
}

/** Thrown for what Alertmanager can do and alertpost cannot. Its message follows the part's name. */
export class Unsupported extends Error {
  constructor(
    readonly part: Part,
    message: string,
  ) {
    super(message);
  }
}

export class Report {
  readonly #lines = new Map<string, Set<number>>();

  add(part: Part, text: string): void {
    const whole = `${part.name}: ${text}`;
    this.#lines.set(whole, (this.#lines.get(whole) ?? new Set<number>()).add(part.line));
  }

  /** What `translate` gives, or nothing and a note that ends in `instead`. */
  attempt<T>(instead: string, translate: () => T): T | undefined {
    try {
      return translate();
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      this.add(error.part, `${error.message}. ${instead}`);
      return undefined;
    }
  }

  get notes(): Note[] {
    return [...this.#lines]
      .map(([text, lines]) => ({ lines: [...lines].sort((a, b) => a - b), text }))
      .sort((a, b) => Number(a.lines[0]) - Number(b.lines[0]));
  }
}

/** Throws `Unsupported` for the first fault that one of our schemas finds with what `part` became. */
export function checkFits(part: Part, schema: z.ZodType, value: unknown): void {
  const [issue] = schema.safeParse(value).error?.issues ?? [];
  if (issue) throw new Unsupported(part, `alertpost refuses it (${issue.message})`);
}
