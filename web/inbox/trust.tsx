import type { ReactNode } from 'react';
import { readJson } from '../api/client.ts';
import { runMutation, useApiQuery } from '../api/query-client.ts';
import { Button } from '../ui/button.tsx';
import { EscapedText } from '../ui/escaped-text.tsx';
import { Section } from '../ui/page.tsx';
import { Badge } from '../ui/badge.tsx';
import { QueryView } from '../ui/states.tsx';

/** The project settings that require trust. Trust is bound to the digests of exactly the listed entries. */
export function TrustSection(): ReactNode {
  const query = useApiQuery(['definitions', 'trust'], (api) => readJson(api.project.trust.$get()));
  const saveTrustedDigests = (digests: string[]): unknown =>
    runMutation((api) => api.project.trust.$put({ json: { digests } }));
  if (query.isPending || query.data?.length === 0) return null;
  return (
    <QueryView query={query}>
      {(entries) => (
        <Section
          title="What this project asks to run"
          actions={
            entries.every(({ trusted }) => trusted) ? (
              <Button small onClick={() => saveTrustedDigests([])}>
                Withdraw trust
              </Button>
            ) : (
              <Button small variant="primary" onClick={() => saveTrustedDigests(entries.map(({ digest }) => digest))}>
                Trust these
              </Button>
            )
          }
        >
          <ul className="card divide-y">
            {entries.map(({ digest, what, detail, trusted, previous_detail: previous }) => (
              <li key={digest} className="flex items-start gap-x-3 px-3 py-2.5 max-sm:flex-col">
                <span className="w-36 shrink-0 wrap-anywhere first-letter:uppercase">
                  <EscapedText text={what} />
                </span>
                <span className="code min-w-0 flex-1 wrap-anywhere whitespace-pre-wrap">
                  {previous !== undefined && previous !== detail && (
                    <del className="block text-bad" title="What you trusted before">
                      <EscapedText text={previous} />
                    </del>
                  )}
                  <EscapedText text={detail} />
                  {previous === detail && (
                    <span className="block font-sans text-soft">Its file has changed since you trusted it.</span>
                  )}
                </span>
                <Badge tone={trusted ? 'good' : 'warn'}>
                  {trusted ? 'trusted' : previous === undefined ? 'not trusted' : 'changed'}
                </Badge>
              </li>
            ))}
          </ul>
        </Section>
      )}
    </QueryView>
  );
}
