// Compares the ranking of `suggest` with plain BM25 over the same terms.
import { basename } from 'node:path';
import { extractTerms } from '../../src/search/analysis/terms.ts';
import { withIndex } from '../../src/search/index/open.ts';
import { IndexReader } from '../../src/search/index/reader.ts';
import { createIndexSource } from '../../src/search/index/source.ts';
import { updateIndex } from '../../src/search/index/update.ts';
import { queryIndex } from '../../src/search/query-index.ts';
import { computeIdf, saturateFrequency } from '../../src/search/ranking/signal.ts';
import { printTableHeader } from '../measure.ts';
import { checkOutCases, isExpectedPath, type QueryCase } from './cases.ts';
import { formatMetrics, METRIC_HEADINGS, type Ranking } from './metrics.ts';

const LIMIT = 10;

export async function measureQuality(cases: QueryCase[], clonesDirectory: string): Promise<void> {
  const results: { repo: string; suggest: Ranking; baseline: Ranking }[] = [];
  for (const [queryCase, scope] of checkOutCases(cases, clonesDirectory)) {
    const toRanking = (paths: string[]): Ranking => ({
      hits: paths.map((path) => isExpectedPath(queryCase, path)),
      expectedCount: new Set(queryCase.files).size,
    });
    await withIndex(scope, { busyTimeoutMs: 0 }, async (database) => {
      const source = createIndexSource(scope);
      await updateIndex(database, source, {});
      const files = await queryIndex(database, source, queryCase.query, { limit: LIMIT });
      const baseline = toRanking(rankWithBm25(new IndexReader(database), queryCase.query));
      results.push({ repo: basename(queryCase.repo), suggest: toRanking(files.map(({ path }) => path)), baseline });
    });
  }
  if (results.length === 0) return console.log('There are no usable queries.');

  const printRow = printTableHeader('Repository', 'Queries', 'Ranker', ...METRIC_HEADINGS);
  const byRepository = [...Map.groupBy(results, ({ repo }) => repo)];
  for (const [name, group] of byRepository.length > 1 ? [...byRepository, ['All', results] as const] : byRepository) {
    printRow(name, String(group.length), 'suggest', ...formatMetrics(group.map(({ suggest }) => suggest)));
    printRow('', '', 'plain BM25', ...formatMetrics(group.map(({ baseline }) => baseline)));
  }
}

function rankWithBm25(reader: IndexReader, query: string): string[] {
  const scores = new Map<number, number>();
  for (const term of new Set(extractTerms(query))) {
    const { documents, frequencies } = reader.getPostings(term);
    const idf = computeIdf(reader.liveCount, documents.length);
    for (const [position, document] of documents.entries()) {
      const lengthRatio = reader.wordCounts[document]! / reader.averageWordCount;
      scores.set(
        document,
        (scores.get(document) ?? 0) +
          idf * saturateFrequency(frequencies[position]!, lengthRatio, { k1: 1.2, b: 0.75 }),
      );
    }
  }
  return [...scores]
    .sort((a, b) => b[1] - a[1])
    .slice(0, LIMIT)
    .map(([document]) => reader.paths[document]!);
}
