import { Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { DefinitionCard, CardGrid } from '../library/definition-card.tsx';
import { navigate } from '../shell/router.ts';
import { Button } from '../ui/button.tsx';
import { EmptyState, QueryView } from '../ui/states.tsx';
import { useCatalog } from './data.ts';

/** The Library tab that lists workflows, schedules and evaluations. */
export function AutomationCards(): ReactNode {
  return (
    <QueryView query={useCatalog()}>
      {(catalog) => {
        const cards = Object.entries(catalog).flatMap(([view, entries]) =>
          entries.map(({ id, path, description, problem }) => (
            <DefinitionCard
              key={path}
              name={id}
              path={path}
              description={description ?? undefined}
              tags={[view.slice(0, -1)]}
              problem={problem ?? undefined}
            >
              <Button small onClick={() => navigate({ screen: 'automations', view })}>
                Open
              </Button>
            </DefinitionCard>
          )),
        );
        if (cards.length > 0) return <CardGrid>{cards}</CardGrid>;
        return (
          <EmptyState icon={Workflow} title="No automations">
            They are TOML files in .waybill/workflows, .waybill/schedules and .waybill/evaluations.
          </EmptyState>
        );
      }}
    </QueryView>
  );
}
