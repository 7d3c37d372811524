import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import * as z from 'zod';
import { configJsonSchema } from '../../infra/config/schema.js';

const EXAMPLE = readFileSync('examples/alertpost.yaml', 'utf8');
const schema = z.fromJSONSchema(configJsonSchema());

it('takes the example', () => {
  expect(schema.safeParse(parse(EXAMPLE)).error).toBeUndefined();
});

it.each([
  ['{ secret: alerts/slack }', 'xoxb-1'],
  ['{ secret: alerts/prometheus }', 'apt_1'],
  ['continue:', 'contine:'],
  ['equal:', 'id: a\n    equal:'],
  ['7200', '0'],
])('refuses %j as %j', (from, to) => {
  expect(schema.safeParse(parse(EXAMPLE.replace(from, to))).success).toBe(false);
});
