import type { ReactNode } from 'react';
import { joinClassNames, type Tone, TONE_TEXT_CLASSES } from '../lib/class-names.ts';

/** A small outlined status label. */
export function Badge({
  tone = 'plain',
  title,
  children,
}: {
  tone?: Tone;
  title?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <span
      title={title}
      className={joinClassNames(
        'inline-block shrink-0 rounded-[3px] border border-current/45 px-1.5 font-mono text-[10px] leading-4 tracking-wider whitespace-nowrap uppercase',
        TONE_TEXT_CLASSES[tone],
      )}
    >
      {children}
    </span>
  );
}

export function Kbd({ children }: { children: ReactNode }): ReactNode {
  return (
    <kbd className="rounded border px-1 font-sans text-[10.5px] leading-4 whitespace-nowrap text-soft">{children}</kbd>
  );
}

/** A labelled value. Render it inside a `dl`. */
export function DescriptionItem({
  name,
  className,
  children,
}: {
  name: string;
  className?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <div className={joinClassNames('min-w-0', className)}>
      <dt className="caption">{name}</dt>
      <dd className="wrap-anywhere">{children}</dd>
    </div>
  );
}
