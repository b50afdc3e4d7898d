import { Play, Workflow } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { WorkflowEntry } from '../../src/contracts/automation.ts';
import { type Problem, convertErrorToProblem } from '../../src/contracts/errors.ts';
import { getApiClient } from '../api/query-client.ts';
import { Button } from '../ui/button.tsx';
import { closeDialog, Dialog, openDialog } from '../ui/dialog.tsx';
import { EmptyState, Notice } from '../ui/states.tsx';
import { type Catalog, openStartedRun } from './data.ts';
import { DefinitionPanel } from './definition-panel.tsx';
import { WorkflowGraph } from './workflow-graph.tsx';
import { RunList } from './run-list.tsx';

export function Workflows({ workflows }: Catalog): ReactNode {
  return (
    <>
      {workflows.length === 0 && (
        <EmptyState icon={Workflow} title="No workflows">
          A workflow is a graph of agent, approval and verify steps, in .waybill/workflows/NAME.toml.
        </EmptyState>
      )}
      {workflows.map((entry) => (
        <DefinitionPanel
          key={entry.path}
          entry={entry}
          actions={
            !entry.problem && (
              <Button icon={Play} onClick={() => openDialog(<StartDialog entry={entry} />)}>
                Run
              </Button>
            )
          }
        >
          {!entry.problem && <WorkflowGraph name={entry.id} steps={entry.steps} />}
        </DefinitionPanel>
      ))}
      <RunList kind="workflow" />
    </>
  );
}

/** Collects a workflow's inputs. It stays open if the start is refused, so that the entered values are not lost. */
function StartDialog({ entry: { id, description, inputs } }: { entry: WorkflowEntry }): ReactNode {
  const [values, setValues] = useState<Record<string, string>>({});
  const [problem, setProblem] = useState<Problem>();
  const [isSending, setSending] = useState(false);
  const startWorkflow = (): void => {
    setSending(true);
    openStartedRun(getApiClient().automations.workflows.$post({ json: { name: id, inputs: values } })).then(
      closeDialog,
      (error) => {
        setProblem(convertErrorToProblem(error));
        setSending(false);
      },
    );
  };
  return (
    <Dialog title={`Run ${id}`}>
      <form className="space-y-3 overflow-auto p-4" onSubmit={(event) => (event.preventDefault(), startWorkflow())}>
        {description && <p className="text-soft">{description}</p>}
        {Object.entries(inputs).map(([name, input]) => (
          <label key={name} className="block space-y-1">
            <span className="block">
              <span className="font-medium">{name}</span> <span className="text-soft">{input.description}</span>
            </span>
            <textarea
              rows={3}
              required={input.default === undefined}
              defaultValue={input.default}
              onChange={({ target }) => setValues({ ...values, [name]: target.value })}
              className="field h-auto w-full py-1.5"
            />
          </label>
        ))}
        {problem && <Notice problem={problem} />}
        <div className="flex justify-end gap-2">
          <Button onClick={closeDialog}>Cancel</Button>
          <Button type="submit" variant="primary" data-focus disabled={isSending}>
            Start
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
