import { FlaskConical, Play } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { EvaluationEntry, EvaluationScore } from '../../src/contracts/automation.ts';
import { formatCost, formatReportedCount, formatPlural } from '../../src/contracts/text/format.ts';
import { runMutation } from '../api/query-client.ts';
import { Button } from '../ui/button.tsx';
import { Badge } from '../ui/badge.tsx';
import { EmptyState } from '../ui/states.tsx';
import { type Catalog, openStartedRun } from './data.ts';
import { DefinitionPanel } from './definition-panel.tsx';
import { RunList } from './run-list.tsx';

export function Evaluations({ evaluations }: Catalog): ReactNode {
  return (
    <>
      {evaluations.length === 0 && (
        <EmptyState icon={FlaskConical} title="No evaluations">
          An evaluation checks replies, commands and waybills. Write one in .waybill/evaluations/NAME.toml.
        </EmptyState>
      )}
      {evaluations.map((entry) => (
        <DefinitionPanel
          key={entry.path}
          entry={entry}
          actions={!entry.problem && <EvaluationActions entry={entry} />}
        />
      ))}
      <RunList kind="evaluation" />
    </>
  );
}

function EvaluationActions({ entry: { id: name, cases } }: { entry: EvaluationEntry }): ReactNode {
  const [isSending, setSending] = useState(false);
  const startEvaluation = async (waybillOnly: boolean): Promise<void> => {
    setSending(true);
    await runMutation((api) => openStartedRun(api.automations.evaluations.$post({ json: { name, waybillOnly } })));
    setSending(false);
  };
  return (
    <>
      <Badge>{formatPlural(cases, 'case')}</Badge>
      <Button disabled={isSending} title="Calls no model" onClick={() => startEvaluation(true)}>
        Check waybills
      </Button>
      <Button disabled={isSending} icon={Play} onClick={() => startEvaluation(false)}>
        Run
      </Button>
    </>
  );
}

export function ScoreTable({ scores }: { scores: EvaluationScore[] }): ReactNode {
  return (
    <div tabIndex={0} className="card overflow-x-auto">
      <table
        aria-label="Scores"
        className="w-full text-right tabular-nums [&_td]:px-3 [&_td]:py-2 [&_th]:px-3 [&_th]:py-2"
      >
        <thead>
          <tr className="caption">
            <th className="text-left">Agent and model</th>
            <th className="text-left">Passed</th>
            <th>Tokens in</th>
            <th>Tokens out</th>
            <th>Cost</th>
          </tr>
        </thead>
        <tbody>
          {scores.map(({ subject, passed, tried, unscored, waybill_only, input_tokens, output_tokens, cost_usd }) => (
            <tr key={subject} className="border-t">
              <th scope="row" className="text-left font-medium wrap-anywhere">
                {subject}
              </th>
              <td>
                <span className="flex items-center gap-2.5">
                  <span className="h-1.5 w-28 overflow-hidden rounded-full bg-line">
                    <span className="block h-full bg-good" style={{ width: `${tried && (100 * passed) / tried}%` }} />
                  </span>
                  <span className="whitespace-nowrap">{tried === 0 ? 'no score' : `${passed} of ${tried}`}</span>
                  {unscored > 0 && <Badge tone="warn">{unscored} lost to an outage</Badge>}
                  {waybill_only && <Badge title="No model was called">waybills only</Badge>}
                </span>
              </td>
              <td>{formatReportedCount(input_tokens)}</td>
              <td>{formatReportedCount(output_tokens)}</td>
              <td>{formatCost(cost_usd)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
