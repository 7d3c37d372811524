import { AlertpostError, describeProblems } from '../../functions/contract/api/errors.js';
import { FieldsError, type Path } from '../../functions/contract/api/parse.js';
import { shownKey, type YamlFile } from './yaml.js';

/** Gathers what is wrong with a file, each with its line. */
export class Mistakes {
  readonly #file: YamlFile;
  readonly #name: string;
  readonly #found: { line: number; text: string }[] = [];

  constructor(file: YamlFile, name: string) {
    this.#file = file;
    this.#name = name;
  }

  /** Such as `alertpost.yaml, line 7`. */
  where(path: Path): string {
    return `${this.#name}, line ${this.#file.lineOf(path)}`;
  }

  add(path: Path, text: string): void {
    const parts = [this.where(path), path.map(shownKey).join('.'), text];
    this.#found.push({ line: this.#file.lineOf(path), text: parts.filter(Boolean).join(': ') });
  }

  /** Nothing, if `read` refuses what is at `path`. */
  attempt<T>(path: Path, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof AlertpostError)) throw error;
      const problems = error instanceof FieldsError ? error.problems : [{ path: [], text: error.message }];
      for (const { path: inner, text, unknownKeys } of problems)
        if (unknownKeys) for (const key of unknownKeys) this.add([...path, ...inner, key], 'unknown key');
        else this.add([...path, ...inner], text);
      return undefined;
    }
  }

  throwAny(): void {
    const texts = this.#found.toSorted((a, b) => a.line - b.line).map(({ text }) => text);
    if (texts.length > 0) throw new AlertpostError('invalid_input', describeProblems([...new Set(texts)]));
  }
}
