import { CircleCheck, CircleDashed, CircleHelp, CircleX, Contrast, type LucideIcon, Minus } from 'lucide-react';
import type { LoadStatus } from '../../src/contracts/instructions.ts';
import type { Tone } from '../lib/class-names.ts';

export const LOAD_STATUS_STYLES: Record<LoadStatus, { icon: LucideIcon; tone: Tone; title: string }> = {
  included: { icon: CircleCheck, tone: 'good', title: 'Loaded' },
  partial: { icon: Contrast, tone: 'warn', title: 'Cut' },
  conditional: { icon: CircleDashed, tone: 'cool', title: 'Later' },
  uncertain: { icon: CircleHelp, tone: 'warn', title: 'Uncertain' },
  omitted: { icon: CircleX, tone: 'bad', title: 'Skipped' },
  ignored: { icon: Minus, tone: 'plain', title: 'Not read' },
};
