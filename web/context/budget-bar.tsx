import type { ReactNode } from 'react';
import { formatCount } from '../../src/contracts/text/format.ts';
import type { Waybill } from '../../src/contracts/waybill.ts';
import { ITEM_GROUPS, sumCarriedTokens, sumTokensByGroup } from './items.ts';

/** Token usage by item group. The budget is Waybill's own limit, not the model's context window. */
export function BudgetBar({ waybill: { budget, items } }: { waybill: Waybill }): ReactNode {
  const limit = Math.max(budget.limit_tokens ?? 0, budget.used_tokens, 1);
  return (
    <span
      role="meter"
      aria-label="Context budget"
      aria-valuenow={budget.used_tokens}
      aria-valuemax={limit}
      className="flex h-1.5 gap-px overflow-hidden rounded-full bg-wash"
    >
      {sumTokensByGroup(items).map(({ group, tokens }) => (
        <span
          key={group}
          className="min-w-0.5"
          style={{ width: `${(tokens / limit) * 100}%`, background: ITEM_GROUPS[group].colour }}
        />
      ))}
    </span>
  );
}

/** The budget bar, with its token counts and legend. */
export function BudgetSummary({ waybill }: { waybill: Waybill }): ReactNode {
  const { used_tokens: used, limit_tokens: limit, tokenizer } = waybill.budget;
  const carriedTokens = sumCarriedTokens(waybill);
  const groups = sumTokensByGroup(waybill.items);
  const framingTokens = groups.reduce((rest, { tokens }) => rest - tokens, used);
  return (
    <div className="space-y-2">
      <p className="flex items-baseline gap-1.5 whitespace-nowrap text-soft">
        <span className="text-xl font-semibold tracking-tight text-ink tabular-nums">
          {(used + carriedTokens).toLocaleString('en')}
        </span>
        <span>{limit !== null && `of ${formatCount(limit)} `}tokens</span>
        <span className="code ml-auto" title="The tokenizer that counted them">
          {tokenizer}
        </span>
      </p>
      <BudgetBar waybill={waybill} />
      <p className="flex flex-wrap gap-x-3.5 gap-y-0.5 text-xs text-soft">
        {groups.map(({ group, tokens }) => (
          <span key={group} className="flex items-center gap-1.5">
            <span className="size-2 rounded-xs" style={{ background: ITEM_GROUPS[group].colour }} />
            {ITEM_GROUPS[group].title} <span className="text-ink tabular-nums">{formatCount(tokens)}</span>
          </span>
        ))}
        {carriedTokens > 0 && (
          <span title="Earlier bodies that are still in the conversation. They do not count against the budget.">
            Carried <span className="text-ink tabular-nums">{formatCount(carriedTokens)}</span>
          </span>
        )}
        {framingTokens > 0 && (
          <span title="The boundaries and paths around the items, and the list of omissions">
            Framing <span className="text-ink tabular-nums">{formatCount(framingTokens)}</span>
          </span>
        )}
      </p>
    </div>
  );
}
