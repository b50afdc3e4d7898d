import type { LucideIcon } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useId, useState } from 'react';
import { Kbd } from '../ui/badge.tsx';

export interface ListboxOption {
  id: string;
  title: ReactNode;
  icon?: LucideIcon;
  detail?: ReactNode;
  keys?: string;
  run(): unknown;
}

interface Listbox {
  /** ARIA attributes for the text field, which keeps the focus. */
  aria: { 'aria-controls'?: string; 'aria-activedescendant'?: string; 'aria-autocomplete': 'list' };
  /** Returns whether the key was handled. */
  onKey(event: KeyboardEvent): boolean;
  list: ReactNode;
}

/** Returns a listbox that is controlled from a text field. When `query` changes, the first option becomes active. */
export function useListbox(label: string, options: ListboxOption[], query: string): Listbox {
  const id = useId();
  const [selection, setSelection] = useState({ query, index: 0 });
  const activeIndex = selection.query === query ? Math.min(selection.index, options.length - 1) : 0;
  const isOpen = options.length > 0;
  useEffect(
    () => void document.getElementById(`${id}-${activeIndex}`)?.scrollIntoView({ block: 'nearest' }),
    [id, activeIndex],
  );

  const onKey = (event: KeyboardEvent): boolean => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const isSelectKey = (event.key === 'Enter' || event.key === 'Tab') && !event.shiftKey;
    if (!isOpen || event.nativeEvent.isComposing || !(step || isSelectKey)) return false;
    event.preventDefault();
    if (step) setSelection({ query, index: (activeIndex + step + options.length) % options.length });
    else options[activeIndex]?.run();
    return true;
  };
  const list = isOpen && (
    <ul id={id} role="listbox" aria-label={label} tabIndex={0} className="max-h-80 overflow-auto p-1">
      {options.map(({ id: key, title, icon: Icon, detail, keys, run }, index) => (
        <li
          key={key}
          id={`${id}-${index}`}
          role="option"
          aria-selected={index === activeIndex}
          onMouseMove={() => index !== activeIndex && setSelection({ query, index })}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => run()}
          className="flex h-8 cursor-pointer items-center gap-2.5 rounded-md px-2.5 aria-selected:bg-wash"
        >
          {Icon && <Icon className="text-soft" />}
          <span className="min-w-0 truncate">{title}</span>
          <span className="min-w-0 flex-1 truncate text-xs text-soft">{detail}</span>
          {keys && <Kbd>{keys}</Kbd>}
        </li>
      ))}
    </ul>
  );
  const openAttributes = isOpen && { 'aria-controls': id, 'aria-activedescendant': `${id}-${activeIndex}` };
  return { aria: { ...openAttributes, 'aria-autocomplete': 'list' }, onKey, list };
}
