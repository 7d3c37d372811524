import { awsErrorName } from '../contract/aws-call.js';
import type { SecretReference } from '../contract/destination.js';
import { AlertpostError } from '../contract/errors.js';

const CACHE_MS = 5 * 60_000;

export type ReadSecret = (secretId: string) => Promise<string>;

/** Resolves secret references, through a cache. */
export class Secrets {
  readonly #readSecret: ReadSecret;
  readonly #cache = new Map<string, { text: Promise<string>; at: number }>();

  constructor(readSecret: ReadSecret) {
    this.#readSecret = readSecret;
  }

  async resolve({ field, secretId, jsonField }: SecretReference, fresh: boolean): Promise<string> {
    let cached = this.#cache.get(secretId);
    if (!cached || fresh || Date.now() - cached.at > CACHE_MS) {
      cached = { text: this.#readSecret(secretId), at: Date.now() };
      this.#cache.set(secretId, cached);
    }
    try {
      const text = await cached.text;
      return (jsonField === undefined ? text : JSON.parse(text)[jsonField]).trim();
    } catch (error) {
      this.#cache.delete(secretId);
      // The error's own text could quote the secret.
      const why = awsErrorName(error) ?? `no text in its JSON field ${jsonField}`;
      throw new AlertpostError('unavailable', `the secret for ${field} could not be read (${why})`);
    }
  }
}
