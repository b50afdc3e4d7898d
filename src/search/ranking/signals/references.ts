// Scores the files that a query names: by path, by module, or through a name that they declare or use.
import { getModuleSegments, isDirectoryModule } from '../../analysis/module-path.ts';
import { getCompoundTerm, normalizeName, stemWord } from '../../analysis/terms.ts';
import { FIELD } from '../../index/fields.ts';
import type { IndexReader } from '../../index/reader.ts';
import type { PathReference } from '../query-references.ts';
import type { Query } from '../query.ts';
import { computeIdf, type DocumentSignal } from '../signal.ts';

/** A name that n files share gives each of them 1 / n to this power. */
const AMBIGUITY_EXPONENT = 0.7;
const MAX_DESCRIBED_NAMES = 3;

export type ReferenceSignalName =
  | 'declaredName'
  | 'declaredTitleName'
  | 'declaredMember'
  | 'declaredType'
  | 'declaredQuery'
  | 'usedName'
  | 'moduleName'
  | 'modulePath'
  | 'mentionedPath'
  | 'stackFrame';

class ReferenceSignal implements DocumentSignal {
  readonly scores: Float64Array;
  readonly #reasonPrefix: string;
  readonly #references: { documents: number[]; label: string; score: number }[] = [];

  constructor(reader: IndexReader, reasonPrefix: string) {
    this.scores = new Float64Array(reader.paths.length);
    this.#reasonPrefix = reasonPrefix;
  }

  add(documents: number[], label: string, score: number): void {
    for (const document of documents) this.scores[document]! += score;
    this.#references.push({ documents, label, score });
  }

  /** Like `add`, but repeated references to one file do not accumulate. */
  raise(documents: number[], label: string, score: number): void {
    for (const document of documents) this.scores[document] = Math.max(this.scores[document]!, score);
    this.#references.push({ documents, label, score });
  }

  describe(document: number): string {
    const references = this.#references.filter(({ documents }) => documents.includes(document));
    const labels = new Set(references.sort((a, b) => b.score - a.score).map(({ label }) => label));
    return `${this.#reasonPrefix} ${[...labels].slice(0, MAX_DESCRIBED_NAMES).join(', ')}`;
  }
}

export function computeReferenceSignals(
  reader: IndexReader,
  query: Query,
): Record<ReferenceSignalName, DocumentSignal> {
  return { ...scoreNames(reader, query), ...scorePaths(reader, query), modulePath: scoreModulePaths(reader, query) };
}

/** Returns the files whose path has the longest suffix in common with `reference`. */
export function resolvePathReference(reader: IndexReader, { segments }: PathReference): number[] {
  const { documents } = reader.getPostings(FIELD.moduleName + getModuleSegments(segments.join('/')).at(-1));
  const match = findLongestSuffix(documents, segments, (document) => reader.paths[document]!.split('/'));
  // `other/utils.py` does not refer to `src/utils.py`.
  const hasOtherDirectory = (document: number): boolean =>
    match.length === 1 && segments.length > 1 && reader.paths[document]!.includes('/');
  return match.documents.filter((document) => !hasOtherDirectory(document));
}

function scoreNames(reader: IndexReader, query: Query) {
  const declaredName = new ReferenceSignal(reader, 'declares');
  const declaredTitleName = new ReferenceSignal(reader, 'declares');
  const declaredMember = new ReferenceSignal(reader, 'declares');
  const declaredType = new ReferenceSignal(reader, 'declares');
  const declaredQuery = new ReferenceSignal(reader, 'declares');
  const usedName = new ReferenceSignal(reader, 'uses');
  const moduleName = new ReferenceSignal(reader, 'path has');

  for (const { name, count, isInTitle, isCode } of query.names) {
    const addMatches = (signal: ReferenceSignal, key: string, weight: number): void => {
      const byRole = Object.groupBy(reader.getPostings(key).documents, (document) =>
        reader.getRole(document) === 'source' ? 'source' : 'other',
      );
      const { source = [], other = [] } = byRole;
      // Tests and examples redeclare many names, which does not make a source file's declaration ambiguous.
      signal.add(source, name, weight / source.length ** AMBIGUITY_EXPONENT);
      signal.add(other, name, weight / (source.length + other.length) ** AMBIGUITY_EXPONENT);
    };
    const key = normalizeName(name);
    const weight = Math.log2(1 + count) * (isInTitle ? 2 : 1);
    if (query.title.trim().replace(/::|#/g, '.').endsWith(name) && !/\s/.test(query.title.trim())) {
      declaredQuery.raise(reader.getPostings(FIELD.declaredName + key).documents, name, 1);
    }
    if (name.includes('.')) {
      addMatches(declaredMember, FIELD.declaredName + key, weight);
      continue;
    }
    addMatches(declaredType, FIELD.declaredType + name, weight);
    if (!isCode && !isInTitle) continue;
    const rarity =
      computeIdf(reader.liveCount, reader.getPostings(stemWord(key)).documents.length) /
      computeIdf(reader.liveCount, 0);
    addMatches(declaredName, FIELD.declaredName + key, rarity * Math.log2(1 + count));
    if (isInTitle) addMatches(declaredTitleName, FIELD.declaredName + key, rarity);
    addMatches(moduleName, FIELD.moduleName + key, isCode ? weight : weight / 3);
    const compound = getCompoundTerm(name);
    if (compound !== null) addMatches(usedName, compound, Math.log2(1 + count));
  }
  return { declaredName, declaredTitleName, declaredMember, declaredType, declaredQuery, usedName, moduleName };
}

function scorePaths(reader: IndexReader, query: Query) {
  const mentionedPath = new ReferenceSignal(reader, 'the query names');
  const stackFrame = new ReferenceSignal(reader, 'in the stack trace at');
  let frameDepth = 0;
  const isTrace = query.paths.filter(({ isFrame }) => isFrame).length > 1;
  for (const reference of query.paths) {
    const documents = resolvePathReference(reader, reference);
    if (documents.length === 0) continue;
    const name = reference.segments.at(-1)!;
    if (reference.isFrame && isTrace) {
      const score = (1 + 1 / ++frameDepth) / 2;
      stackFrame.raise(documents, reference.line ? `line ${reference.line}` : name, score / documents.length);
    } else mentionedPath.raise(documents, name, 1 / documents.length);
  }
  return { mentionedPath, stackFrame };
}

/** Matches the longest prefix of each qualified name, such as `app.db.pool` of `app.db.pool.acquire`, to a file. */
function scoreModulePaths(reader: IndexReader, query: Query): DocumentSignal {
  const signal = new ReferenceSignal(reader, 'the query names');
  for (const name of query.qualifiedNames) {
    for (let length = name.length; length >= 2; length--) {
      const segments = name.slice(0, length).map(normalizeName);
      const { documents } = reader.getPostings(FIELD.moduleName + segments.at(-1));
      const match = findLongestSuffix(documents, segments, (document) => getModuleSegments(reader.paths[document]!));
      if (match.length < 2) continue;
      // A package is usually named only to import something from it.
      const files = match.documents.filter((document) => !isDirectoryModule(reader.paths[document]!));
      signal.raise(files, name.slice(0, length).join('.'), 1 / match.documents.length);
      break;
    }
  }
  return signal;
}

function findLongestSuffix(
  documents: number[],
  segments: string[],
  getSegments: (document: number) => string[],
): { length: number; documents: number[] } {
  const byLength = Map.groupBy(documents, (document) => {
    const own = getSegments(document);
    let length = 0;
    while (length < own.length && own.at(-1 - length) === segments.at(-1 - length)) length++;
    return length;
  });
  const length = Math.max(0, ...byLength.keys());
  return { length, documents: length > 0 ? byLength.get(length)! : [] };
}
