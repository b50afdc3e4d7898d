import { Braces, File, Sparkles } from 'lucide-react';
import { useMemo } from 'react';
import { SLASH_COMMANDS } from '../../src/contracts/ui/slash.ts';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import { readJson } from '../api/client.ts';
import { useApiQuery } from '../api/query-client.ts';
import { useDefinitions, useFileList } from '../api/queries.ts';
import { PathName } from '../ui/escaped-text.tsx';
import { findBestMatches } from '../../src/contracts/text/fuzzy.ts';
import type { ListboxOption } from '../lib/use-listbox.tsx';
import { updateDraft } from './draft.ts';
import { canMention, quotePath, type CompletionToken } from './completion-token.ts';

const MAX_COMPLETIONS = 30;

/** Returns the completion options for `token`. Selecting one calls `replace` with the replacement text. */
export function useCompletions(
  thread: string | undefined,
  token: CompletionToken | null,
  replace: (text: string) => void,
): ListboxOption[] {
  const takes = token?.kind === 'argument' ? token.takes : undefined;
  const needsFiles = token?.kind === 'mention' || (takes === 'paths' && token?.query !== '');
  const query = token?.query ?? '';
  const listing = useFileList(thread, needsFiles).data;
  const paths = useMemo(
    () => (needsFiles && listing ? findBestMatches(listing, query, String, MAX_COMPLETIONS) : []),
    [needsFiles, listing, query],
  );
  const definitions = useDefinitions(thread).data;
  const path = token?.kind === 'symbol' ? token.path : '';
  const symbols = useApiQuery(
    ['files', thread, 'symbols', path],
    (api) => readJson(api.files.symbols.$get({ query: { thread, path } })),
    { enabled: path !== '' },
  ).data;

  const skills = definitions?.skills.skills ?? [];
  const commands = [
    ...Object.entries(SLASH_COMMANDS).map(([name, { summary }]) => ({ name, summary })),
    ...(definitions?.commands ?? []).map(({ name, description }) => ({ name, summary: description })),
  ];
  const buildWordOptions = (words: readonly string[]): ListboxOption[] =>
    findBestMatches(words, query, String, MAX_COMPLETIONS).map((word) => ({
      id: word,
      title: escapeSingleLine(word),
      run: () => replace(`${word} `),
    }));
  const buildFileOptions = (prefix: string): ListboxOption[] =>
    paths.map((filePath) => ({
      id: filePath,
      title: <PathName path={filePath} />,
      icon: File,
      run() {
        if (prefix !== '@' || canMention(filePath)) return replace(`${prefix}${quotePath(filePath)} `);
        replace('');
        updateDraft(({ attachments }) => ({ attachments: [...attachments, { path: filePath }] }));
      },
    }));

  switch (token?.kind) {
    case undefined:
      return [];
    case 'command':
      return findBestMatches(commands, query, ({ name }) => name, MAX_COMPLETIONS).map(({ name, summary }) => ({
        id: name,
        title: <span className="code">/{escapeSingleLine(name)}</span>,
        detail: summary,
        run: () => replace(`/${name} `),
      }));
    case 'mention':
      return [
        ...findBestMatches(skills, query, ({ id }) => id, 4).map(({ id, description }) => ({
          id: `skill://${id}`,
          title: escapeSingleLine(id),
          icon: Sparkles,
          detail: description,
          run: () => (replace(''), updateDraft((draft) => ({ skills: [...new Set([...draft.skills, id])] }))),
        })),
        ...buildFileOptions('@'),
      ];
    case 'symbol':
      return findBestMatches(symbols ?? [], query, ({ name }) => name, MAX_COMPLETIONS).map(
        ({ name, kind, lines }) => ({
          id: `${name}:${lines[0]}`,
          title: <span className="code">{escapeSingleLine(name)}</span>,
          icon: Braces,
          detail: `${kind}, lines ${lines.join('–')}`,
          run: () => replace(`@${quotePath(path)}#${name} `),
        }),
      );
    case 'argument':
      if (takes === 'paths') return buildFileOptions('');
      if (query === '' && typeof takes === 'string') return [];
      if (takes === 'skills') return buildWordOptions(skills.map(({ id }) => id));
      if (takes === 'agents')
        return buildWordOptions([...(definitions?.runners ?? []), ...(definitions?.agents ?? []).map(({ id }) => id)]);
      return typeof takes === 'object' ? buildWordOptions(takes) : [];
  }
}
