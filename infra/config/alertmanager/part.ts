import { AlertpostError } from '../../../functions/contract/api/errors.js';
import { isMapping, shownKey, type YamlFile, type YamlValue } from '../yaml.js';

type Source = Pick<YamlFile, 'lineOf'> & { name: string };

/** As Alertmanager spells its own. Any other key may be a secret that has lost a space or a quote. */
const PLAIN_KEY = /^[a-z][a-zA-Z_]{0,39}(\d[a-z_]{0,10})?$/;

/** A place in Alertmanager's file, which may be empty. It remembers what was asked of it, so the rest can be listed. */
export class Part {
  readonly #asked = new Map<string | number, Part>();
  #isSkipped = false;

  constructor(
    private readonly source: Source,
    private readonly value: YamlValue | undefined,
    readonly path: (string | number)[] = [],
  ) {}

  get line(): number {
    return this.source.lineOf(this.path);
  }

  /** Its key, or that of the list that it is in. */
  get name(): string {
    const key = this.path.findLast((step) => typeof step === 'string') ?? 'the file';
    return this.path.length === 0 || PLAIN_KEY.test(key) ? key : 'a key';
  }

  /** Such as `receivers.0.name`. It tells apart two on one line. */
  get place(): string {
    return this.path.map(shownKey).join('.');
  }

  get isSet(): boolean {
    return this.value !== undefined && this.value !== null && this.value !== '';
  }

  get hasTemplate(): boolean {
    return this.isSet && JSON.stringify(this.value).includes('{{');
  }

  get(key: string): Part {
    const map = this.#map();
    return this.#child(key, Object.hasOwn(map, key) ? map[key] : undefined);
  }

  entries(): [string, Part][] {
    return Object.keys(this.#map()).map((key) => [key, this.get(key)]);
  }

  items(): Part[] {
    if (!this.isSet) return [];
    if (!Array.isArray(this.value)) this.refuse('expected a list');
    return this.value.map((item, index) => this.#child(index, item));
  }

  /** Empty, if it is not set. */
  text(): string {
    if (!this.isSet) return '';
    return typeof this.value === 'string' ? this.value : this.refuse('expected a text');
  }

  /** Alertmanager reads YAML 1.1. */
  flag(): boolean | undefined {
    if (!this.isSet) return undefined;
    if (/^(true|yes|y|on)$/i.test(this.text())) return true;
    return /^(false|no|n|off)$/i.test(this.text()) ? false : this.refuse('expected true or false');
  }

  required(): this {
    return this.isSet ? this : this.refuse('is required');
  }

  /** For what Alertmanager refuses too. It shows no value. */
  refuse(problem: string): never {
    throw new AlertpostError(
      'invalid_input',
      `${this.source.name}, line ${this.line}: ${this.name}: ${problem}`,
    );
  }

  /** Keeps all that is in it out of `unread`. */
  skip(): this {
    this.#isSkipped = true;
    return this;
  }

  /** Its own keys that have a value, and that nobody has asked for. */
  unreadKeys(): Part[] {
    return Object.entries(isMapping(this.value) ? this.value : {})
      .filter(([key]) => !this.#asked.has(key))
      .map(([key, value]) => new Part(this.source, value, [...this.path, key]))
      .filter(({ value }) => !['null', '""', '[]', '{}'].includes(JSON.stringify(value)));
  }

  /** The same, at every depth. */
  unread(): Part[] {
    if (this.#isSkipped) return [];
    return [...this.unreadKeys(), ...[...this.#asked.values()].flatMap((part) => part.unread())];
  }

  #map(): Record<string, YamlValue> {
    if (!this.isSet) return {};
    return isMapping(this.value) ? this.value : this.refuse('expected keys with values');
  }

  #child(step: string | number, value: YamlValue | undefined): Part {
    const part = this.#asked.get(step) ?? new Part(this.source, value, [...this.path, step]);
    this.#asked.set(step, part);
    return part;
  }
}
