// Combines the signals linearly, and explains each result by the signals that contributed most.
import type { FileSuggestion } from '../../contracts/ui/suggestions.ts';
import type { IndexReader } from '../index/reader.ts';
import { type CandidateFilter, computeFeatures, type SignalName } from './features.ts';
import type { Query } from './query.ts';
import { type Signal, sumValues } from './signal.ts';
import { findMatchingSymbols } from './symbols.ts';
import { getLengthFactor, WEIGHTS } from './weights.ts';

const MAX_REASONS = 3;
/** A reason after the first is shown only if its signal has at least this value. */
const MIN_REASON_VALUE = 0.3;

export type RankOptions = CandidateFilter;

export interface RankedFile {
  document: number;
  suggestion: FileSuggestion;
}

interface WeightedSignal {
  signal: Signal;
  weight: number;
}

export function rankFiles(reader: IndexReader, query: Query, options: RankOptions): RankedFile[] {
  const { context, signals, chunkScores } = computeFeatures(reader, query, options);
  const lengthFactor = getLengthFactor(query);
  const weightedSignals = Object.entries(WEIGHTS).map(([name, [shortWeight, longWeight]]) => ({
    signal: signals[name as SignalName],
    weight: shortWeight + (longWeight - shortWeight) * lengthFactor,
  }));
  // The weights are fitted to a softmax over the candidates, so this is each file's estimated probability.
  const odds = context.candidates.map((_, index) =>
    Math.exp(sumValues(weightedSignals.map(({ signal, weight }) => weight * signal.values[index]!))),
  );
  const totalOdds = sumValues(odds);

  const bestIndexes = [...odds.keys()].sort((a, b) => odds[b]! - odds[a]!).slice(0, options.limit);
  return bestIndexes.map((index) => {
    const document = context.candidates[index]!;
    const outline = reader.getOutline(document);
    const suggestion: FileSuggestion = {
      path: reader.paths[document]!,
      score: Number((odds[index]! / totalOdds).toPrecision(3)),
      reasons: describeReasons(weightedSignals, index),
      symbols: findMatchingSymbols(context, document, outline, chunkScores[index]!),
      line_count: outline.lineCount,
    };
    return { document, suggestion };
  });
}

/** Returns the strongest reasons, at most one of each kind. */
function describeReasons(weightedSignals: WeightedSignal[], index: number): string[] {
  const contributions = weightedSignals
    .map(({ signal, weight }) => ({ signal, value: signal.values[index]!, weight }))
    .filter(({ signal, value }) => signal.describe && value > 0)
    .sort((a, b) => b.value * b.weight - a.value * a.weight);
  const reasonsByKind = new Map<string, string>();
  for (const { signal, value } of contributions) {
    if (reasonsByKind.size === MAX_REASONS) break;
    if (reasonsByKind.size > 0 && value < MIN_REASON_VALUE) continue;
    const reason = signal.describe!(index);
    reasonsByKind.getOrInsert(reason.split(' ', 1)[0]!, reason);
  }
  return [...reasonsByKind.values()];
}
