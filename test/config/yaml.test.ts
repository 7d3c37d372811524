import { expect, it } from 'vitest';
import { readYaml } from '../../infra/config/yaml.js';

const read = (text) => readYaml(text, 'a.yaml');

it('keeps every scalar as it is written', () => {
  expect(read('a: [0123, 1.10, no, 09:00, 12345678901234567890, "null", null, ~]\nb:\n7: x').value).toEqual({
    a: ['0123', '1.10', 'no', '09:00', '12345678901234567890', 'null', null, null],
    b: null,
    7: 'x',
  });
});

it("merges as YAML does, and gives a merged key its anchor's line", () => {
  const file = read(
    'a: &a\n  x: 1\n  y: 1\nb: &b { y: 2, z: 2 }\nc:\n  x: 3\n  <<: [*a, *b]\nd:\n  - 1\n  - *b',
  );
  expect(file.value.c).toEqual({ x: '3', y: '1', z: '2' });
  const paths = [['c'], ['c', 'x'], ['c', 'y'], ['c', 'missing'], ['d', 1]];
  expect(paths.map(file.lineOf)).toEqual([5, 6, 3, 5, 10]);
});

it.each(['\r\n', '\r'])('reads a BOM and %j, also in a block of text', (end) => {
  const file = read(`\ufeff---\na: |\n  one\n  two\nb: 1\n---\n`.replaceAll('\n', end));
  expect(file.value).toEqual({ a: 'one\ntwo\n', b: '1' });
  expect(file.lineOf(['b'])).toBe(5);
});

it.each([
  ['a: 1\nb: 2\n"a": 3', 'line 3: the key a is given twice'],
  ['a:\n\tb: s3cret', 'line 2: YAML is indented with spaces'],
  ['a: 1\nb: *s3cret', 'line 2: this alias has no anchor'],
  ['a: &a [*a]', 'line 1: this alias has no anchor'],
  ['a: !s3cret b', 'line 1: tags are not read'],
  ['a: |s3cret\n  b', 'line 1: not valid YAML'],
  ['a: "b" s3cret', 'line 1: not valid YAML'],
  ['a: {{ s3cret }}', 'line 1: a key must be text'],
  ['a: { url:s3cret: 1, url:s3cret: 1 }', 'line 1: the key url… is given twice'],
  ['a: { <<: s3cret }', 'line 1: << takes a mapping'],
  ['a:\n  b:\u00a0s3cret', 'line 2: there is a no-break space'],
  ['a:\n\u00a0\u00a0b: 1', 'line 2: there is a no-break space'],
  ['a: 1\nb: \u201c#s3cret\u201d', 'line 2: there is a curly quote'],
  ['a: [severity = \u201cs3cret\u201d]', 'line 1: there is a curly quote'],
  ['a:\n- team=~\u2018s3cret\u2019', 'line 2: there is a curly quote'],
  ['a: { password: one,s3cret }', 'line 1: a key has no colon'],
  ['a: 1\n---\nb: 2', 'line 2: a second document'],
])('refuses %j by line, and quotes none of it', (text, message) => {
  expect(() => read(text)).toThrow(`a.yaml, ${message}`);
  expect(() => read(text)).not.toThrow('s3cret');
});

const levels = (count, next) =>
  Array.from({ length: count }, (_, at) => `k${at + 1}: &k${at + 1} ${next(`*k${at}`)}`).join('\n');

it.each([
  ['too large', `a: ${'x'.repeat(1_000_000)}`, 'larger than 1 MB'],
  ['too deep', '['.repeat(900_000), 'more than 64 deep'],
  ['too deep by aliases', `k0: &k0 a\n${levels(70, (one) => `[${one}]`)}`, 'more than 64 deep'],
  ['full of values', `[${'a,'.repeat(400_000)}]`, 'more than 20000 values'],
  ['full of aliases', `k0: &k0 a\n${levels(30, (one) => `[${one}, ${one}]`)}`, 'more than 20000 values'],
  [
    'full of merges',
    `a: &a {${Array.from({ length: 5000 }, (_, at) => `k${at}: a`)}}\nb: {${'<<: *a,'.repeat(20)}}`,
    'more than 20000 values',
  ],
  ['full of long aliases', `a: &a ${'x'.repeat(500_000)}\nb: [*a, *a, *a, *a]`, 'larger than 2 MB'],
])('refuses a file that is %s', (_, text, message) => {
  expect(() => read(text)).toThrow(message);
});
