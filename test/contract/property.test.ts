import fc from 'fast-check';
import { expect, it } from 'vitest';
import { declarationsIn, toProperty } from '../../functions/contract/stack/property.js';

/** What a custom resource is handed. */
const throughCloudFormation = (property) =>
  JSON.parse(JSON.stringify(property), (key, value) => {
    expect(key).not.toMatch(/^(Ref$|Fn::)/);
    return typeof value === 'object' ? value : String(value);
  });

it('gives keys in one order, whichever CloudFormation has', () => {
  const read = (labels) => JSON.stringify(declarationsIn({ id: { when: [{ labels }] } }));
  expect(read({ a: '1', b: '2' })).toBe(read({ b: '2', a: '1' }));
});

it('brings any value through CloudFormation as it is', () => {
  const awkward = fc.constantFrom('json:1', '', [], {}, { Ref: 'a' }, { 'Fn::Sub': 'a' }, [
    2027,
    '2027',
    true,
  ]);
  fc.assert(
    fc.property(fc.oneof(fc.jsonValue(), awkward), (value) => {
      const property = throughCloudFormation(
        toProperty({ id: { value, absent: undefined } }, JSON.stringify),
      );
      expect(declarationsIn(property)).toEqual(JSON.parse(JSON.stringify([{ value }])));
    }),
    { seed: 1, numRuns: 300 },
  );
});
