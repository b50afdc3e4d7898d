import type { LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { joinClassNames } from '../lib/class-names.ts';

const VARIANT_CLASSES = {
  primary: 'bg-ink text-sheet enabled:hover:bg-ink/85',
  plain: 'border border-edge bg-sheet enabled:hover:bg-wash',
  quiet: 'text-soft enabled:hover:bg-wash enabled:hover:text-ink aria-pressed:text-signal',
  danger: 'bg-bad text-sheet enabled:hover:bg-bad/85',
};

export interface ButtonProps extends ComponentProps<'button'> {
  variant?: keyof typeof VARIANT_CLASSES;
  icon?: LucideIcon;
  /** The accessible name of an icon-only button. */
  label?: string;
  small?: boolean;
}

export function Button({
  variant = 'plain',
  icon: Icon,
  label,
  small,
  className,
  children,
  ...rest
}: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      {...rest}
      className={joinClassNames(
        'inline-flex shrink-0 items-center justify-center gap-1.5 rounded-md font-medium whitespace-nowrap disabled:opacity-45',
        small ? 'h-6 min-w-6 text-xs' : 'h-8 min-w-8',
        children !== undefined && (small ? 'px-2' : 'px-3'),
        VARIANT_CLASSES[variant],
        className,
      )}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}
