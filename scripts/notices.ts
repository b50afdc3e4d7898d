// The licences of bundled libraries require their notices to be distributed with their code.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Plugin } from 'rolldown';
import { listGrammarNotices } from './grammar-notices.ts';
import { root } from './sources.ts';

const PACKAGE_DIRECTORY_PATTERN = /^(?!\0).*[/\\]node_modules[/\\](?:@[^/\\]+[/\\])?[^/\\]+/;
const NOTICE_FILE_PATTERN = /^(?:licen[cs]e|copying|notice)\b/i;

/**
 * Writes NOTICES.txt beside a bundle, for every package that has code in it.
 * @param extraPackages Packages whose work reaches the bundle without a module of theirs, such as a style sheet.
 */
export function createNoticesPlugin(extraPackages: string[] = []): Plugin {
  return {
    name: 'notices',
    generateBundle(_options, bundle) {
      const modules = Object.values(bundle).flatMap((file) => (file.type === 'chunk' ? file.moduleIds : []));
      const directories = new Set([
        ...modules.flatMap((id) => PACKAGE_DIRECTORY_PATTERN.exec(id) ?? []),
        ...extraPackages.map((name) => join(root, 'node_modules', name)),
      ]);
      const sections = [
        ...[...new Set([...directories].map(readPackageNotice))].toSorted(),
        ...[...new Set(extraPackages)].flatMap(listGrammarNotices),
      ];
      const source = ['These libraries are bundled into the files of this directory.', ...sections].join(
        `\n\n${'-'.repeat(80)}\n`,
      );
      this.emitFile({ type: 'asset', fileName: 'NOTICES.txt', source: `${source}\n` });
    },
  };
}

function readPackageNotice(directory: string): string {
  const { name, version, license, author } = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8'));
  const texts = readdirSync(directory, { withFileTypes: true })
    .filter((entry) => entry.isFile() && NOTICE_FILE_PATTERN.test(entry.name))
    .map((entry) => readFileSync(join(directory, entry.name), 'utf8').trim());
  if (texts.length === 0 && !license) throw new Error(`${name} states no licence, so it cannot be bundled.`);
  const fallbackNotice = `The package has no licence file.${author ? ` Its author is ${author.name ?? author}.` : ''}`;
  return [`${name} ${version}${license ? ` (${license})` : ''}`, ...(texts.length > 0 ? texts : [fallbackNotice])].join(
    '\n\n',
  );
}
