export function joinClassNames(...names: (string | false | null | undefined)[]): string {
  return names.filter(Boolean).join(' ');
}

export type Tone = 'plain' | 'good' | 'warn' | 'bad' | 'signal' | 'cool';

export const TONE_TEXT_CLASSES: Record<Tone, string> = {
  plain: 'text-soft',
  good: 'text-good',
  warn: 'text-warn',
  bad: 'text-bad',
  signal: 'text-signal',
  cool: 'text-cool',
};
