import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { adaptInputSchema } from './input-schema.ts';

const TEXT = { type: 'string' };

test('merges root alternatives, and requires only what every alternative requires', () => {
  const schema = {
    $defs: { ByUrl: { properties: { kind: { const: 'url' }, url: TEXT }, required: ['kind', 'url'] } },
    oneOf: [{ properties: { kind: { const: 'id' }, id: TEXT }, required: ['kind', 'id'] }, { $ref: '#/$defs/ByUrl' }],
    allOf: [{ properties: { owner: TEXT }, required: ['owner'] }],
  };
  expect(adaptInputSchema(schema).parameters).toEqual({
    type: 'object',
    $defs: schema.$defs,
    properties: { owner: TEXT, kind: { anyOf: [{ const: 'id' }, { const: 'url' }] }, id: TEXT, url: TEXT },
    required: ['owner', 'kind'],
  });
});

test('removes only the references that do not resolve, and leaves data alone', () => {
  const data = { type: 'object', default: { $ref: 'data' } };
  const properties = { a: { $ref: '#/$defs/A' }, b: { $ref: '#/$defs/B' }, default: { type: 'array' }, data };
  expect(adaptInputSchema({ $defs: { A: TEXT }, properties }).parameters.properties).toEqual({
    a: { $ref: '#/$defs/A' },
    b: {},
    default: { type: 'array', items: {} },
    data,
  });
});

test('rejects a schema that refers to itself at the root', () => {
  expect(() => adaptInputSchema({ anyOf: [{ $ref: '#' }, { $ref: '#' }] })).toThrow('refers to itself');
});

test('any property names become valid and unique, and the input gets the original names back', async () => {
  const nameArbitrary = fc.oneof(fc.string({ unit: fc.constantFrom(...'a_[]2') }), fc.string({ size: 'large' }));
  await fc.assert(
    fc.property(fc.uniqueArray(nameArbitrary), (names) => {
      const properties = Object.fromEntries(names.map((name) => [name, { const: name }]));
      const { parameters, restoreInput } = adaptInputSchema({ properties });
      const entries = Object.entries(parameters.properties as Record<string, { const: string }>);

      expect(entries.filter(([name]) => /^[\w.-]{1,64}$/.test(name))).toHaveLength(names.length);
      const input = Object.fromEntries(entries.map(([name, schema]) => [name, schema.const]));
      expect(restoreInput(input)).toEqual(Object.fromEntries(names.map((name) => [name, name])));
    }),
  );
});
