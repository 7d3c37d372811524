import { join } from 'node:path';
import { expect, it } from 'vitest';
import { readValues } from '../../infra/cli/input.js';
import { commandLine } from './run.js';

const read = (content) => readValues(join(commandLine({ files: { in: content } }).cwd, 'in'));

it.each([
  ['JSON Lines', '{"a":1}\n{"a":"é"}\n'],
  ['a byte-order mark, CRLF and blank lines', '\ufeff{"a":1}\r\n\r\n  {"a":"é"}  \r\n'],
  ['an array', '[\n{"a":1},\n{"a":"é"}\n]'],
])('reads %s', async (_, content) => {
  expect((await read(content)).map(({ value }) => value)).toEqual([{ a: 1 }, { a: 'é' }]);
});

it.each([
  ['a cut line', '{"a":1}\n\n{"a":"s3cret\n{"a":3}', 3],
  ['a trailing comma', '{\n "a": "s3cret",\n "b": 2,\n}', 4],
  ['a bare word', '[\n {\n  "a": [\n 1\n ],\n\n  "b": s3cret,\n  "c": 3\n }\n]', 7],
  ['a missing quote', '{\n "a": 1,\n "b": "s3cret,\n "c": 3\n}', 3],
  ['a cut document', '{\n "a": "s3cret",\n "b": 2\n', 3],
])('names the line of %s, and does not quote it', async (_, content, line) => {
  const { message } = await read(content).catch((error) => error);
  expect(message).toContain(`line ${line}: not valid JSON`);
  expect(message).not.toContain('s3cret');
});

it('refuses an empty file, and one that is not UTF-8', async () => {
  await expect(read(' \n')).rejects.toThrow('is empty');
  await expect(read(Buffer.from('{"a":"é"}', 'latin1'))).rejects.toThrow('save it as UTF-8');
  await expect(read(Buffer.from('\ufeff{"a":1}', 'utf16le'))).rejects.toThrow('save it as UTF-8');
});
