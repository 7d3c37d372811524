import { secretVariable } from '../secret-variable.js';
import { isMapping } from '../yaml.js';
import { Names, plainName } from './names.js';
import type { Part } from './part.js';
import { Unsupported } from './report.js';

/** A value that is never printed. Two with the same `from` are one secret. */
export class Secret {
  constructor(
    /** Says what to put in it. */
    readonly from: string,
    /** For one that several destinations may share. */
    readonly name?: string,
  ) {}
}

export interface NamedSecret {
  /** In Secrets Manager. */
  name: string;
  /** Where `alertpost local` looks for it. */
  variable: string;
  /** Says what to put in it. */
  from: string;
}

/** Gives each secret a name, and so a variable, of its own. */
export class SecretNames {
  readonly #names = new Names(secretVariable);
  readonly #named = new Map<string, NamedSecret>();

  get all(): NamedSecret[] {
    return [...this.#named.values()];
  }

  reference({ from, name: shared }: Secret, own: string): { secret: string } {
    const name = this.#named.get(from)?.name ?? this.#names.take(`alerts/${shared ?? own}`);
    this.#named.set(from, { name, variable: secretVariable(name), from });
    return { secret: name };
  }

  /** A destination's fields, with a reference in the place of each secret. */
  referencesIn(fields: object, id: string): object {
    return Object.fromEntries(
      Object.entries(fields).map(([field, value]) => {
        if (value instanceof Secret)
          return [field, this.reference(value, `${plainName(id, 'receiver')}/${plainName(field, 'header')}`)];
        return [field, isMapping(value) ? this.referencesIn(value, id) : value];
      }),
    );
  }
}

/** The first of these parts that has a value, if any has. */
export function firstOf(first: Part, ...others: Part[]): Part {
  return [first, ...others].find((part) => part.text()) ?? first;
}

/** A key and its `_file` twin. */
export function twins(holder: Part, key: string): [Part, Part] {
  return [holder.get(key), holder.get(`${key}_file`)];
}

export function isFile(part: Part): boolean {
  return /(^files|_file)$/.test(part.name);
}

export function whereIs(part: Part): string {
  return `${isFile(part) ? 'the text of the file named on' : 'the value on'} line ${part.line} (${part.place})`;
}

/** Nothing, if the part has no value. */
export function secretAt(part: Part, prefix = ''): Secret | undefined {
  if (!part.text()) return undefined;
  const name = part.path[0] === 'global' ? `global/${part.name.replace(/_file$/, '')}` : undefined;
  return new Secret(prefix + whereIs(part), name);
}

/** For a part that says where to send, which Alertmanager would fill in for each alert. */
export function fixed(part: Part): Part {
  if (part.text().includes('{{')) throw new Unsupported(part, 'it is a Go template');
  return part;
}
