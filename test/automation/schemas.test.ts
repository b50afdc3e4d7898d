import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Ajv } from 'ajv';
import * as fc from 'fast-check';
import { parse } from 'smol-toml';
import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { EVALUATIONS, SCHEDULES, WORKFLOWS } from '../../src/automation/definitions.ts';
import type { DefinitionKind } from '../../src/config/definitions.ts';
import { getDistPath } from '../../src/util/installation.ts';
import { FORMAT_NAMES, type SettingsFormatName, SETTINGS_FORMATS } from '../../src/contracts/schemas/catalog.ts';
import { spawnCli } from '../support/app.ts';
import { createTempDirectory } from '../support/repo.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const readRepositoryFile = (path: string) => readFileSync(join(ROOT, path), 'utf8');
const listFiles = (directory: string, suffix: string) =>
  readdirSync(join(ROOT, directory), { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith(suffix))
    .map((path) => `${directory}/${path.replaceAll('\\', '/')}`);

const PAGES = [...readdirSync(ROOT).filter((name) => name.endsWith('.md')), ...listFiles('docs', '.md')];
const manual = readRepositoryFile('docs/configuration.md') + readRepositoryFile('docs/automations.md');
const DEFINITION_KINDS: Record<string, DefinitionKind<any>> = {
  workflow: WORKFLOWS,
  schedule: SCHEDULES,
  evaluation: EVALUATIONS,
};

/**
 * Returns the format of a snippet from the file name in its opening comment (`label`). A snippet without one belongs to
 * the user config or the project file.
 */
function detectFormat(label: string, text: string): SettingsFormatName {
  const directory = /\.waybill\/(agent|workflow|schedule|evaluation|set)s\//.exec(label)?.[1] as
    | SettingsFormatName
    | undefined;
  const isProject = Object.keys(parse(text)).every((key) => key in SETTINGS_FORMATS.project.schema.entries);
  return (
    directory ??
    (label.includes('project.toml') || (isProject && !label.includes('config.toml')) ? 'project' : 'config')
  );
}

const SAMPLES = [
  ...listFiles('examples', '.toml').map((path) => ({
    where: path,
    text: readRepositoryFile(path),
    format: detectFormat(path, readRepositoryFile(path)),
  })),
  ...PAGES.flatMap((page) =>
    [...readRepositoryFile(page).matchAll(/```toml\n([^]*?)```/g)].map(([, text = ''], index) => ({
      where: `${page}, snippet ${index + 1}`,
      text,
      format: detectFormat(/^(?:#.*\n)*/.exec(text)![0], text),
    })),
  ),
];

const EDGE_CASE_VALUES = [
  [],
  {},
  [{}],
  [''],
  ['a'],
  '',
  ' ',
  'a',
  '/a',
  '../a',
  'a\tb',
  '!a',
  'full',
  'agent',
  'verify',
  '* * * * *',
  '* * *',
  256,
  'http://a',
  0,
  -1,
  1.5,
  7,
  1e30,
  true,
];

function listKeyPaths(value: unknown): string[][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => [[key], ...listKeyPaths(inner).map((path) => [key, ...path])]);
}

function listSchemaProperties(node: any): [string, any][] {
  if (typeof node !== 'object' || node === null) return [];
  return [...Object.entries(node.properties ?? {}), ...Object.values(node).flatMap(listSchemaProperties)];
}

describe.each(FORMAT_NAMES)('%s', (name) => {
  const { schema } = SETTINGS_FORMATS[name];
  const json = JSON.parse(readFileSync(getDistPath('schemas', `${name}.json`), 'utf8'));
  const validate = new Ajv().compile(json);
  const samples = SAMPLES.filter(({ format }) => format === name);

  test.each(samples)('$where is valid', ({ text }) => {
    expect([validate(parse(text)), validate.errors]).toEqual([true, null]);
    const value = v.parse(schema, parse(text));
    expect(DEFINITION_KINDS[name]?.validate?.(value)).toBeUndefined();
  });

  test('every key has a description and appears in the manual', () => {
    expect(listSchemaProperties(json).filter(([, property]) => !property.description)).toEqual([]);
    expect(listSchemaProperties(json).filter(([key]) => !new RegExp(`[\`.[]${key}[\`.\\]]`).test(manual))).toEqual([]);
  });

  test('an independent validator agrees with the parser on mutated files', async () => {
    const mutationArbitrary = fc.tuple(
      fc.constantFrom(...samples.flatMap(({ text }) => listKeyPaths(parse(text)).map((path) => ({ text, path })))),
      fc.constantFrom('replace', 'rename', 'remove'),
      fc.constantFrom<unknown>(...EDGE_CASE_VALUES),
    );
    await fc.assert(
      fc.property(mutationArbitrary, ([{ text, path }, operation, value]) => {
        const data = parse(text);
        const key = path.at(-1)!;
        const parent = path.slice(0, -1).reduce((inner: any, step) => inner[step], data);
        if (operation === 'replace' || Array.isArray(parent)) parent[key] = value;
        else {
          if (operation === 'rename') parent[String(value)] = parent[key];
          delete parent[key];
        }
        expect(v.is(schema, data)).toBe(validate(data));
      }),
      { numRuns: 1000 },
    );
  });
});

test('the schema command prints the bundled schemas and writes only its output file', async () => {
  const directory = createTempDirectory();
  const runSchemaCommand = (...args: string[]) =>
    spawnCli(['schema', ...args], { cwd: directory, env: { ...process.env, WAYBILL_HOME: join(directory, 'home') } })
      .done;
  const [list, printed, , unknown] = await Promise.all([
    runSchemaCommand('list', '--json'),
    runSchemaCommand('workflow', '--json'),
    runSchemaCommand('agent', '--output', 'agent.json'),
    runSchemaCommand('agents'),
  ]);
  expect(list.json.schemas.map(({ name, path }: any) => [name, existsSync(path)])).toEqual(
    ['project', 'config', 'agent', 'workflow', 'schedule', 'evaluation', 'set'].map((name) => [name, true]),
  );
  expect(printed.stdout).toBe(readFileSync(getDistPath('schemas', 'workflow.json'), 'utf8'));
  expect(readFileSync(join(directory, 'agent.json'))).toEqual(readFileSync(getDistPath('schemas', 'agent.json')));
  expect([unknown.code, readdirSync(directory)]).toEqual([2, ['agent.json']]);
});
