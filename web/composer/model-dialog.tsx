import { Check, Cpu } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { readJson } from '../api/client.ts';
import { runMutation, useApiQuery } from '../api/query-client.ts';
import { useDraftPreview } from '../context/use-draft-preview.ts';
import { closeDialog, Dialog, openDialog } from '../ui/dialog.tsx';
import { findBestMatches } from '../../src/contracts/text/fuzzy.ts';
import { useListbox } from '../lib/use-listbox.tsx';
import { QueryView } from '../ui/states.tsx';
import { runSlashCommand } from './actions.ts';

const MAX_OPTIONS = 100;

export function openModelDialog(): void {
  openDialog(<ModelDialog />);
}

/** Lists the models of every route, fetched when it opens. For other runners, the user enters a model name. */
function ModelDialog(): ReactNode {
  const setup = useDraftPreview().data?.setup;
  const [query, setQuery] = useState('');
  const [isDefault, setDefault] = useState(false);
  const isBuiltin = (setup?.runner ?? 'builtin') === 'builtin';
  const models = useApiQuery(['fixed', 'models'], (api) => readJson(api.models.$get()), {
    enabled: isBuiltin,
    refetchOnWindowFocus: false,
  });
  const matches = isBuiltin
    ? findBestMatches(models.data?.routes.flatMap((route) => route.models) ?? [], query, String, MAX_OPTIONS)
    : [];
  const customModel = query.trim();
  const selectModel = async (model: string): Promise<void> => {
    closeDialog();
    if (isDefault) await runMutation((api) => api.models.default.$put({ json: { model } }));
    await runSlashCommand(`/model "${model}"`);
  };
  const options = [...matches, ...(customModel && !matches.includes(customModel) ? [customModel] : [])].map(
    (model) => ({
      id: model,
      title: model,
      icon: model === setup?.model ? Check : Cpu,
      detail: matches.includes(model) ? undefined : 'as typed',
      run: () => selectModel(model),
    }),
  );
  const { aria, onKey, list } = useListbox('Models', options, query);
  return (
    <Dialog title="Model for this thread">
      <div className="px-3 pt-3 pb-1">
        <input
          {...aria}
          role="combobox"
          aria-expanded={options.length > 0}
          aria-label="Model"
          placeholder={isBuiltin ? 'ROUTE/MODEL' : `A model name that ${setup?.runner} knows`}
          className="field"
          value={query}
          onChange={(event) => setQuery(event.target.value)}
          onKeyDown={onKey}
        />
      </div>
      <div className="px-2 pb-2">{list}</div>
      {isBuiltin && (
        <QueryView query={models}>
          {({ routes }) => (
            <div className="space-y-1 border-t bg-paper px-4 py-3 text-xs text-soft">
              {routes.map(({ name, problem }) => problem && <p key={name}>{problem}</p>)}
              <label className="flex items-center gap-2 pt-1 text-sm text-ink">
                <input type="checkbox" checked={isDefault} onChange={(event) => setDefault(event.target.checked)} />
                Also make it the default for new threads
              </label>
            </div>
          )}
        </QueryView>
      )}
    </Dialog>
  );
}
