import { existsSync } from 'node:fs';
import type { Workspace } from '../../contracts/waybill.ts';
import { decodeUtf8 } from '../../util/utf8.ts';
import { collectAncestorDirectories } from './ancestors.ts';
import { readConfinedFile } from './read.ts';

const ATTRIBUTES_FILE = '.gitattributes';
const LOCK_FILE =
  /^(?:(?:package-lock|npm-shrinkwrap|packages\.lock)\.json|pnpm-lock\.yaml|go(?:\.work)?\.sum|Package\.resolved|\.terraform\.lock\.hcl|pylock\.toml|\.pnp\.(?:c?js|loader\.mjs))$|\.lock(?:b|file)?$/;
const BUILD_OUTPUT = /[.-]min\.(?:[cm]?js|css)$|\.(?:[cm]?[jt]s|css)\.map$|\.tsbuildinfo$/;
const GENERATED_CODE =
  /\.pb(?:\.gw)?\.(?:go|cc|h|swift|dart)$|_pb2(?:_grpc)?\.pyi?$|\.(?:g|freezed)\.dart$|\.(?:g|[Dd]esigner)\.cs$/;
const GENERATED_NAME = new RegExp([LOCK_FILE, BUILD_OUTPUT, GENERATED_CODE].map(({ source }) => source).join('|'));
const ATTRIBUTE_LINE = /^\s*("[^"]+"|[^\s#!]\S*)\s(?:.*\s)?([-!]?)linguist-generated(?:=(\S+))?(?:\s|$)/;

interface AttributeRule {
  matches(path: string): boolean;
  /** Undefined if the rule resets the attribute, so that the file's name decides. */
  isGenerated: boolean | undefined;
}

/**
 * Returns the project-relative `paths` that are lock files, minified files, source maps or generated code. The
 * `linguist-generated` attribute in `.gitattributes` takes precedence over the name, in either direction.
 */
export async function findGeneratedFiles(root: string, paths: string[]): Promise<Set<string>> {
  const rules = await loadAttributeRules(root, paths);
  return new Set(
    paths.filter((path) => rules.findLast(({ matches }) => matches(path))?.isGenerated ?? hasGeneratedName(path)),
  );
}

function hasGeneratedName(path: string): boolean {
  return GENERATED_NAME.test(path.slice(path.lastIndexOf('/') + 1));
}

/** Loads the rules in ascending precedence. They are parsed here because starting git would slow every listing. */
async function loadAttributeRules(root: string, paths: string[]): Promise<AttributeRule[]> {
  const workspace: Workspace = { origin: root, root, kind: 'checkout' };
  const rules: AttributeRule[] = [];
  for (const prefix of ['', ...collectAncestorDirectories(paths).map((directory) => `${directory}/`)]) {
    const file =
      existsSync(`${root}/${prefix}${ATTRIBUTES_FILE}`) && readConfinedFile(workspace, prefix + ATTRIBUTES_FILE);
    for (const line of file && file.ok ? decodeUtf8(file.bytes).split('\n') : []) {
      const [, pattern, sign, value] = (line.includes('linguist-generated') && ATTRIBUTE_LINE.exec(line)) || [];
      if (!pattern) continue;
      const { default: ignore } = await import('ignore');
      const matcher = ignore({ ignorecase: false, allowRelativePaths: true }).add(pattern.replace(/^"(.+)"$/, '$1'));
      rules.push({
        matches: (path) => path.startsWith(prefix) && matcher.ignores(path.slice(prefix.length)),
        isGenerated: sign === '!' ? undefined : sign === '' && value !== 'false',
      });
    }
  }
  return rules;
}
