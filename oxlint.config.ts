import { defineConfig, type OxlintOverride } from 'oxlint';

/** The directories of `src/`, lowest first. Each may import only from those before it. */
const LAYERS = [
  'contracts',
  'util',
  'config',
  'process',
  'workspace',
  'secrets',
  'store',
  'context',
  'search',
  'conversation',
  'providers',
  'permissions',
  'tools',
  'runners',
  'runs',
  'relay',
  'automation',
  'app',
  'acp',
  'mcp',
  'server',
  'cli',
];
const FRONT_ENDS = LAYERS.slice(LAYERS.indexOf('app') + 1);

interface ImportPattern {
  regex: string;
  message: string;
  allowTypeImports?: boolean;
}

function restrictImports(files: string, patterns: ImportPattern[]): OxlintOverride {
  return { files: [files], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

function getLayerPatterns(layer: string): ImportPattern[] {
  const higherLayers = LAYERS.slice(LAYERS.indexOf(layer) + 1).join('|');
  const patterns = [
    { regex: `^(\\.\\./)+(${higherLayers})/`, message: 'Imports point down the layers in docs/architecture.md.' },
  ];
  if (layer === 'contracts') patterns.push({ regex: '^node:', message: 'Contracts do no I/O.' });
  if (FRONT_ENDS.includes(layer))
    patterns.push({ regex: '^(\\.\\./)+store/', message: 'Front ends call src/app, never the store.' });
  return patterns;
}

export default defineConfig({
  plugins: ['typescript', 'unicorn', 'oxc', 'import', 'react'],
  categories: { correctness: 'error' },
  ignorePatterns: ['**/fixtures/**'],
  rules: {
    'typescript/no-explicit-any': 'error',
    'typescript/explicit-module-boundary-types': 'error',
    'typescript/consistent-type-imports': ['error', { disallowTypeAnnotations: false }],
    'import/no-cycle': ['error', { ignoreTypes: false }],
    eqeqeq: 'error',
    'prefer-const': 'error',
  },
  overrides: [
    ...LAYERS.map((layer) => restrictImports(`src/${layer}/**`, getLayerPatterns(layer))),
    {
      files: FRONT_ENDS.map((layer) => `src/${layer}/**`),
      rules: {
        'no-restricted-properties': [
          'error',
          { property: 'store', message: 'Front ends call src/app, never the store.' },
        ],
      },
    },
    restrictImports('web/**', [
      {
        regex: `/src/(${LAYERS.filter((layer) => layer !== 'contracts' && layer !== 'server').join('|')})/`,
        message: "The workbench imports contracts and the server's route types only.",
      },
      { regex: '/src/server/', allowTypeImports: true, message: 'The workbench imports only types from the server.' },
    ]),
    { files: ['web/**'], rules: { 'react/incompatible-library': 'off' } },
    {
      files: ['**/*.test.ts', 'test/**', 'vitest*.ts'],
      rules: {
        'no-restricted-imports': 'off',
        'typescript/explicit-module-boundary-types': 'off',
        'typescript/no-explicit-any': 'off',
      },
    },
    { files: ['**/*.js'], rules: { 'typescript/explicit-module-boundary-types': 'off' } },
  ],
});
