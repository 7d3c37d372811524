import { readdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { describe, expect, it } from 'vitest';
import { ROOT, read } from './docs/markdown.js';

/** The table under "Source layout", from the top: each row's folders. */
const ROWS = read('docs/architecture.md')
  .match(/^\| `(functions|infra)\/[^|]*/gm)
  .map((cell) => cell.match(/(?<=`)[\w/]+\//g));

/** A deeper folder, such as `functions/receivers/services/`, is part of its parent. */
const folderOf = (file) => `${posix.dirname(file).split('/').slice(0, 2).join('/')}/`;
const rowOf = (folder) => ROWS.findIndex((row) => row.includes(folder));

const SOURCES = ['functions', 'infra'].flatMap((top) =>
  readdirSync(join(ROOT, top), { recursive: true })
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => `${top}/${file.replaceAll('\\', '/')}`),
);

/** Every import that leaves its folder: static, dynamic or of types. `to` is a folder or a package. */
const IMPORTS = SOURCES.flatMap((file) =>
  [...read(file).matchAll(/\b(?:from |import |import\()'([^']+)'/g)].map(([, name]) => {
    const relative = name.startsWith('.') && folderOf(posix.join(posix.dirname(file), name));
    return { file, name, from: folderOf(file), to: name === 'alertpost' ? 'functions/' : relative || name };
  }),
).filter(({ from, to }) => from !== to);

const isOurs = (to) => to.endsWith('/');

/** The imports of the folders that match which are not allowed. */
function offences(folders, isAllowed) {
  const imports = IMPORTS.filter(({ from }) => folders.test(from));
  expect(imports).not.toEqual([]);
  return imports.filter((one) => !isAllowed(one)).map(({ file, name }) => `${file} imports ${name}`);
}

describe('the source layout', () => {
  it('has a row for every folder, and no other', () => {
    expect(ROWS.flat().toSorted()).toEqual([...new Set(SOURCES.map(folderOf))].toSorted());
  });

  it('lets a folder import only from rows below its own', () => {
    expect(offences(/./, ({ from, to }) => !isOurs(to) || rowOf(to) > rowOf(from))).toEqual([]);
  });

  it('has no files that import each other in a circle', () => {
    const importsOf = (file) =>
      [...read(file).matchAll(/\b(?:from |import |import\()'(\.[^']+)\.js'/g)].flatMap(([, name]) =>
        SOURCES.filter((other) => other.replace(/\.tsx?$/, '') === posix.join(posix.dirname(file), name)),
      );
    let left = SOURCES.map((file) => ({ file, imports: importsOf(file) }));
    expect(left.flatMap(({ imports }) => imports).length).toBeGreaterThan(SOURCES.length);
    // What is left once every file that imports none of the rest, or that none imports, has been taken away.
    for (let count = Infinity; left.length < count; ) {
      count = left.length;
      const [files, imported] = [left.map(({ file }) => file), left.flatMap(({ imports }) => imports)];
      left = left.filter(
        ({ file, imports }) => imported.includes(file) && imports.some((one) => files.includes(one)),
      );
    }
    expect(left.map(({ file }) => file)).toEqual([]);
  });

  it('gives the construct and the build nothing of the functions but the contract and the receivers', () => {
    const allowed = ['functions/contract/', 'functions/receivers/', 'functions/util/', 'infra/config/'];
    expect(offences(/^infra\/(build|cdk)\/$/, ({ to }) => !isOurs(to) || allowed.includes(to))).toEqual([]);
  });

  it('gives the example evaluator the public entry alone', () => {
    expect(offences(/^functions\/evaluate/, ({ to, name }) => !isOurs(to) || name === 'alertpost')).toEqual(
      [],
    );
  });

  it('keeps CDK out of the functions, the CLI and the embedded stack', () => {
    const cdk = /^(aws-cdk-lib|constructs|infra\/$)/;
    expect(offences(/^(functions|infra\/(cli|config|local))\//, ({ to }) => !cdk.test(to))).toEqual([]);
  });

  it('leaves YAML to the reader of the configuration file, so that no function loads it', () => {
    expect(offences(/^functions/, ({ to }) => to !== 'yaml')).toEqual([]);
  });

  it('gives the decisions nothing but the contract', () => {
    const allowed = ['functions/contract/', 'functions/util/'];
    expect(offences(/^functions\/policy/, ({ to }) => allowed.includes(to))).toEqual([]);
  });
});
