// The packages that supply the grammars in dist/grammars do not include the licences of the upstream projects.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { BUNDLED_GRAMMARS } from '../src/context/views/grammars/bundled.ts';
import { root } from './sources.ts';

type License = 'MIT' | 'Apache-2.0';

interface GrammarCredit {
  /** The GitHub repository, as `owner/name`. */
  repository: string;
  /** The copyright line under each licence. */
  copyrights: Partial<Record<License, string>>;
}

const GRAMMAR_CREDITS: Record<string, GrammarCredit> = {
  dart: {
    repository: 'UserNobody14/tree-sitter-dart',
    copyrights: { MIT: 'Copyright (c) 2020-2023 UserNobody14 and others' },
  },
  // The generated parser is under MIT, and the scanner and the grammar are under Apache-2.0.
  elixir: {
    repository: 'elixir-lang/tree-sitter-elixir',
    copyrights: { MIT: 'Copyright (c) 2018-2021 Max Brunsfeld', 'Apache-2.0': 'Copyright 2021 The Elixir Team' },
  },
  kotlin: {
    repository: 'tree-sitter-grammars/tree-sitter-kotlin',
    copyrights: { MIT: 'Copyright (c) 2024 Amaan Qureshi <amaanq12@gmail.com>' },
  },
  lua: { repository: 'tree-sitter-grammars/tree-sitter-lua', copyrights: { MIT: 'Copyright (c) 2021 Munif Tanjim' } },
  scala: {
    repository: 'tree-sitter/tree-sitter-scala',
    copyrights: { MIT: 'Copyright (c) 2018 Max Brunsfeld and GitHub' },
  },
  scss: { repository: 'serenadeai/tree-sitter-scss', copyrights: { MIT: 'Copyright (c) 2020 Serenade Labs, Inc.' } },
  solidity: { repository: 'JoranHonig/tree-sitter-solidity', copyrights: { MIT: 'Copyright (c) 2020 Joran Honig' } },
  swift: { repository: 'alex-pinkus/tree-sitter-swift', copyrights: { MIT: 'Copyright (c) 2021 alex-pinkus' } },
};

/** A file that contains each licence, and the pattern that selects its terms without a copyright line. */
const LICENSE_SOURCES: Record<License, { path: string; pattern: RegExp }> = {
  MIT: { path: 'LICENSE', pattern: /Permission is hereby granted[^]*SOFTWARE\./ },
  'Apache-2.0': { path: 'node_modules/openai/LICENSE', pattern: /Apache License[^]*END OF TERMS AND CONDITIONS/ },
};

/** Returns a notice for each grammar that the build copies from the package `packageName`. */
export function listGrammarNotices(packageName: string): string[] {
  return Object.keys(BUNDLED_GRAMMARS)
    .filter((name) => BUNDLED_GRAMMARS[name] === packageName)
    .map(formatGrammarNotice);
}

function formatGrammarNotice(name: string): string {
  const credit = GRAMMAR_CREDITS[name];
  if (!credit) throw new Error(`GRAMMAR_CREDITS has no entry for the grammar "${name}", so it cannot be bundled.`);
  const licenses = Object.keys(credit.copyrights) as License[];
  return [
    `grammars/${name}.wasm, from https://github.com/${credit.repository} (${licenses.join(' AND ')})`,
    ...licenses.flatMap((license) => [credit.copyrights[license], readLicenseTerms(license)]),
  ].join('\n\n');
}

function readLicenseTerms(license: License): string {
  const { path, pattern } = LICENSE_SOURCES[license];
  const terms = pattern.exec(readFileSync(join(root, path), 'utf8'))?.[0];
  if (!terms) throw new Error(`${path} does not contain the terms of ${license}.`);
  return terms;
}
