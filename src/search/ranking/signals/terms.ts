// BM25 over a file's text, its path and its declared names.
import { FIELD } from '../../index/fields.ts';
import type { IndexReader } from '../../index/reader.ts';
import type { Query } from '../query.ts';
import { computeIdf, type DocumentSignal, saturateFrequency } from '../signal.ts';

const BODY_BM25 = { k1: 2, b: 0.6 };
const NAME_BM25 = { k1: 1.2, b: 0.5 };
const TYPICAL_DECLARATION_COUNT = 30;
const MAX_DESCRIBED_WORDS = 4;

export type TermSignalName = `${'body' | 'path' | 'name'}${'Title' | 'Text'}`;

export function computeTermSignals(reader: IndexReader, query: Query): Record<TermSignalName, DocumentSignal> {
  const { wordCounts, averageWordCount, declarationCounts } = reader;
  const [bodyTitle, bodyText] = scoreField(reader, query, FIELD.body, 'text has', (frequency, document) =>
    saturateFrequency(frequency, wordCounts[document]! / averageWordCount, BODY_BM25),
  );
  const [pathTitle, pathText] = scoreField(reader, query, FIELD.path, 'path has', () => 1);
  const [nameTitle, nameText] = scoreField(
    reader,
    query,
    FIELD.nameTerm,
    'declared names have',
    (frequency, document) =>
      saturateFrequency(frequency, declarationCounts[document]! / TYPICAL_DECLARATION_COUNT, NAME_BM25),
  );
  return { bodyTitle, bodyText, pathTitle, pathText, nameTitle, nameText };
}

export function getTermIdf(reader: IndexReader, term: string): number {
  return computeIdf(reader.liveCount, reader.getPostings(term).documents.length);
}

/** Returns the scores for the query's title and for its whole text. */
function scoreField(
  reader: IndexReader,
  query: Query,
  field: string,
  reasonPrefix: string,
  weighFrequency: (frequency: number, document: number) => number,
): [DocumentSignal, DocumentSignal] {
  const titleScores = new Float64Array(reader.paths.length);
  const textScores = new Float64Array(reader.paths.length);
  const matches = query.terms.map(({ term, word, titleWeight, textWeight }) => {
    const { documents, frequencies } = reader.getPostings(field + term);
    // A common word is rare in paths and names, which would overstate its importance there.
    const fieldIdf = computeIdf(reader.liveCount, documents.length);
    const idf = (fieldIdf + Math.min(fieldIdf, getTermIdf(reader, term))) / 2;
    for (let position = 0; position < documents.length; position++) {
      const document = documents[position]!;
      const score = idf * weighFrequency(frequencies[position]!, document);
      titleScores[document]! += score * titleWeight;
      textScores[document]! += score * textWeight;
    }
    return { word, documents, weight: idf * (titleWeight + textWeight) };
  });
  matches.sort((a, b) => b.weight - a.weight);
  const describe = (document: number): string => {
    const words = matches
      .values()
      .filter(({ documents }) => documents.includes(document))
      .map(({ word }) => word);
    return `${reasonPrefix} ${words.take(MAX_DESCRIBED_WORDS).toArray().join(', ')}`;
  };
  return [
    { scores: titleScores, describe },
    { scores: textScores, describe },
  ];
}
