import { hierarchy, treemap, treemapSquarify } from 'd3-hierarchy';
import { type ReactNode, useMemo } from 'react';
import { formatCount, formatPlural } from '../../src/contracts/text/format.ts';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import type { WaybillItem } from '../../src/contracts/waybill.ts';
import { showItemContent } from '../context/content-dialog.tsx';
import { getItemGroup, ITEM_GROUPS, getItemLabel } from '../context/items.ts';

/** The largest items get a tile each, and the rest share one. */
const MAX_TILES = 40;
const [WIDTH, HEIGHT] = [800, 120];

interface Tile {
  name: string;
  tokens: number;
  item?: WaybillItem;
  children?: Tile[];
}

/** A treemap of tokens by item. The table offers the same data to keyboard users. */
export function Treemap({ items }: { items: WaybillItem[] }): ReactNode {
  const tiles = useMemo(() => computeTreemapLayout(items), [items]);
  if (tiles.length === 0) return null;
  return (
    <div
      role="img"
      aria-label="Treemap of tokens by item"
      className="relative h-[14vh] min-h-20 overflow-hidden rounded-md"
    >
      {tiles.map(({ data: { name, tokens, item }, x0, x1, y0, y1 }) => {
        const colour = item ? ITEM_GROUPS[getItemGroup(item)].colour : 'var(--color-edge)';
        return (
          <div
            key={name}
            title={`${name}: ${tokens.toLocaleString('en')} tokens`}
            onClick={() => item && showItemContent(item)}
            className="absolute cursor-pointer overflow-hidden text-xs outline outline-sheet hover:brightness-95"
            style={{
              left: formatPercent(x0, WIDTH),
              top: formatPercent(y0, HEIGHT),
              width: formatPercent(x1 - x0, WIDTH),
              height: formatPercent(y1 - y0, HEIGHT),
              background: `color-mix(in oklab, ${colour} 42%, var(--color-sheet))`,
            }}
          >
            {x1 - x0 > 54 && y1 - y0 > 22 && (
              <p className="truncate px-1.5 pt-1 font-medium">{name.split('/').at(-1)}</p>
            )}
            {x1 - x0 > 54 && y1 - y0 > 42 && <p className="px-1.5 tabular-nums">{formatCount(tokens)}</p>}
          </div>
        );
      })}
    </div>
  );
}

function computeTreemapLayout(items: WaybillItem[]) {
  const sentItems = items.filter(({ omission, tokens }) => !omission && tokens > 0).sort((a, b) => b.tokens - a.tokens);
  const children: Tile[] = sentItems
    .slice(0, MAX_TILES)
    .map((item) => ({ name: escapeSingleLine(getItemLabel(item)), tokens: item.tokens, item }));
  const rest = sentItems.slice(MAX_TILES);
  if (rest.length > 0)
    children.push({
      name: formatPlural(rest.length, 'smaller item'),
      tokens: rest.reduce((sum, item) => sum + item.tokens, 0),
    });
  const root = hierarchy<Tile>({ name: '', tokens: 0, children }).sum(({ tokens }) => tokens);
  return treemap<Tile>().tile(treemapSquarify).size([WIDTH, HEIGHT])(root).children ?? [];
}

function formatPercent(part: number, total: number): string {
  return `${(part / total) * 100}%`;
}
