import type { ComponentProps, ReactNode } from 'react';
import { navigate, buildHref, type Route } from './router.ts';

export function Link({ to, onClick, ...rest }: ComponentProps<'a'> & { to: Partial<Route> }): ReactNode {
  return (
    <a
      {...rest}
      href={buildHref(to)}
      onClick={(event) => {
        if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
        event.preventDefault();
        navigate(to);
        onClick?.(event);
      }}
    />
  );
}
