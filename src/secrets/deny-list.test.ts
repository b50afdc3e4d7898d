import { expect, test } from 'vitest';
import { DEFAULT_PROJECT_SETTINGS as defaults } from '../config/project.ts';
import { createDenyListChecker } from './deny-list.ts';

const isWithheld = (path: string, ...never_send: string[]) =>
  createDenyListChecker({ ...defaults, context: { ...defaults.context, never_send } })(path) !== null;

test.each([
  '.env',
  'a/.ENV',
  '.env.local',
  '.env.example.local',
  'prod.env',
  '.envrc',
  '.env copy',
  '.env (1)',
  '#.env#',
  '..env.swp',
  'prod.env.bak',
  '.dev.vars',
  'id_rsa.bak',
  'server.key.old.1',
  'tls/a.pem',
  'id_rsa',
  '.git/config',
  'sub/.git',
])('%s is withheld', (path) => expect(isWithheld(path)).toBe(true));

test.each([
  '.env.example',
  'a/.env.local.sample',
  'example.env',
  'env.ts',
  '.environment',
  'id_rsa.pub',
  '.github/a.yml',
  'key.ts',
])('%s is not withheld', (path) => expect(isWithheld(path)).toBe(false));

test.each([
  ['customers/**', 'customers/a/.b', true],
  ['customers/**', 'Customers/a', true],
  ['customers/**', 'customers/line\nbreak', true],
  ['customers/**', 'customers-old/a', false],
  ['customers', 'eu/customers/a.csv', true],
  ['*.csv', 'deep/down/a.csv', true],
  ['data/*.csv', 'other/data/a.csv', false],
  ['app/(admin)/**', 'app/(admin)/page.tsx', true],
  ['app/[...slug]/**', 'app/[...slug]/page.tsx', true],
  ['caf\u00e9/**', 'cafe\u0301/a', true],
  ['cafe\u0301', 'caf\u00e9/a', true],
  ['app/[id]', 'app/[id]/page.tsx', true],
])('never_send %s against %j: %s', (glob, path, expected) => expect(isWithheld(path, glob)).toBe(expected));
