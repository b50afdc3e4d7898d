export const MODES = ['read', 'ask', 'edit', 'auto'] as const;
export type Mode = (typeof MODES)[number];

export function isModeAboveAsk(mode: Mode | undefined): mode is 'edit' | 'auto' {
  return mode === 'edit' || mode === 'auto';
}
