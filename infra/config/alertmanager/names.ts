const MAX_CHARACTERS = 100;

/** Hands out names that differ in the form that `keyOf` gives them. */
export class Names {
  readonly #taken = new Set<string>();
  readonly #counts = new Map<string, number>();

  constructor(private readonly keyOf: (name: string) => string = (name) => name) {}

  take(wanted: string): string {
    const key = this.keyOf(wanted);
    let name = wanted;
    let count = this.#counts.get(key) ?? 1;
    while (this.#taken.has(this.keyOf(name))) name = `${wanted}-${++count}`;
    this.#counts.set(key, count);
    this.#taken.add(this.keyOf(name));
    return name;
  }
}

/** A text as an id, or as a part of a secret's name, with room for a suffix. */
export function plainName(text: string, otherwise: string): string {
  const letters = text.normalize('NFKD').replace(/\p{M}/gu, '').slice(0, MAX_CHARACTERS);
  return letters.replace(/[^\w.-]+/g, '-').replace(/^[_.-]+|[.-]+$/g, '') || otherwise;
}
