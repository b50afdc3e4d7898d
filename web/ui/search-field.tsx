import { Search } from 'lucide-react';
import type { ReactNode } from 'react';

export function SearchField({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange(value: string): void;
}): ReactNode {
  return (
    <div className="relative min-w-0 flex-1">
      <Search className="pointer-events-none absolute top-1.75 left-2 text-soft" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        spellCheck={false}
        value={value}
        onChange={(event) => onChange(event.target.value)}
        className="field h-7 border-line pl-7"
      />
    </div>
  );
}
