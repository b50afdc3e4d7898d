import type { ReactNode } from 'react';
import type { RunnerCapabilities } from '../../src/contracts/runner.ts';
import { Badge } from '../ui/badge.tsx';

const TONES = { tested: 'good', unverified: 'plain', blocked: 'bad' } as const;
const SIGN_IN_LABELS = { subscription: 'subscription', api_key: 'API key', signed_out: 'signed out', unknown: '' };

export function SupportBadge({ support, runner }: { support: RunnerCapabilities; runner: string | null }): ReactNode {
  const { level, reason, enforcement, sign_in } = support;
  return (
    <Badge tone={TONES[level]} title={`${reason} ${enforcement}`}>
      {[formatSupportLevel(support, runner), sign_in && SIGN_IN_LABELS[sign_in]].filter(Boolean).join(' · ')}
    </Badge>
  );
}

/**
 * Formats the support level. For a route it refers to the protocol adapter, since neither the server nor the model is
 * tested.
 */
export function formatSupportLevel({ level }: RunnerCapabilities, runner: string | null): string {
  const subject = runner !== 'builtin' ? 'Runner' : level === 'blocked' ? 'Route' : 'Protocol';
  return `${subject} ${level}`;
}
