import type { LucideIcon } from 'lucide-react';
import {
  cloneElement,
  type ComponentProps,
  type KeyboardEvent,
  type ReactElement,
  type ReactNode,
  useId,
  useLayoutEffect,
  useRef,
  useState,
} from 'react';

export interface MenuItem {
  title: string;
  icon?: LucideIcon;
  /** A second line. */
  detail?: string;
  disabled?: boolean;
  run(): unknown;
}

interface MenuProps {
  trigger: ReactElement<ComponentProps<'button'>>;
  /** A line is drawn between groups. */
  groups: MenuItem[][];
  align?: 'start' | 'end';
}

const GAP_PX = 4;

/** A menu in a native popover, which closes on Esc or an outside click, and restores focus. */
export function Menu({ trigger, groups, align = 'start' }: MenuProps): ReactNode {
  const id = useId();
  const popover = useRef<HTMLDivElement>(null);
  const [isOpen, setOpen] = useState(false);
  useLayoutEffect(() => {
    if (!isOpen) return;
    positionMenu(popover.current!, align);
    getEnabledItems(popover.current!)[0]?.focus();
  }, [isOpen, align]);

  const selectItem = (run: MenuItem['run']): void => {
    popover.current?.hidePopover();
    run();
  };
  return (
    <>
      {cloneElement(trigger, { popoverTarget: id, 'aria-haspopup': 'menu', 'aria-expanded': isOpen })}
      <div
        ref={popover}
        id={id}
        popover="auto"
        role={isOpen ? 'menu' : undefined}
        onToggle={({ newState }) => setOpen(newState === 'open')}
        onKeyDown={moveFocus}
        className="card inset-auto max-w-[min(24rem,100vw)] min-w-52 divide-y border-edge text-sm whitespace-normal text-ink shadow-float empty:invisible"
      >
        {isOpen &&
          groups
            .filter((items) => items.length > 0)
            .map((items, group) => (
              <div key={group} role="group" className="p-1">
                {items.map(({ title, icon: Icon, detail, disabled, run }, index) => (
                  <button
                    key={index}
                    type="button"
                    role="menuitem"
                    disabled={disabled}
                    onClick={() => selectItem(run)}
                    onMouseMove={({ currentTarget }) => currentTarget.focus()}
                    className="flex w-full gap-2.5 rounded-md px-2 py-1.5 text-left outline-none focus:bg-wash disabled:opacity-45"
                  >
                    {Icon ? <Icon className="mt-0.75 text-soft" /> : <span className="w-3.5 shrink-0" />}
                    <span className="min-w-0">
                      <span className="line-clamp-4 wrap-anywhere">{title}</span>
                      {detail && <span className="block text-xs wrap-anywhere text-soft">{detail}</span>}
                    </span>
                  </button>
                ))}
              </div>
            ))}
      </div>
    </>
  );
}

/** Positions `menu` above or below its trigger, whichever has more space. */
function positionMenu(menu: HTMLElement, align: 'start' | 'end'): void {
  const { top, bottom, left, right } = menu.previousElementSibling!.getBoundingClientRect();
  const isBelow = innerHeight - bottom > top;
  Object.assign(menu.style, {
    left: `${Math.max(0, Math.min(align === 'start' ? left : right - menu.offsetWidth, innerWidth - menu.offsetWidth))}px`,
    top: isBelow ? `${bottom + GAP_PX}px` : '',
    bottom: isBelow ? '' : `${innerHeight - top + GAP_PX}px`,
    maxHeight: `${(isBelow ? innerHeight - bottom : top) - 2 * GAP_PX}px`,
  });
}

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  if (event.key === 'Tab') return event.currentTarget.hidePopover();
  const items = getEnabledItems(event.currentTarget);
  const currentIndex = items.indexOf(event.target as HTMLElement);
  const nextIndex = { ArrowDown: currentIndex + 1, ArrowUp: currentIndex - 1, Home: 0, End: -1 }[event.key];
  if (nextIndex === undefined) return;
  event.preventDefault();
  items.at(nextIndex % items.length)?.focus();
}

function getEnabledItems(menu: HTMLElement): HTMLElement[] {
  return [...menu.querySelectorAll<HTMLElement>('button:enabled')];
}
