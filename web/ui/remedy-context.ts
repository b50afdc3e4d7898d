import { type Context, createContext } from 'react';
import type { Problem } from '../../src/contracts/errors.ts';

export interface RemedyAction {
  title: string;
  run(): unknown;
}

export interface Remedy {
  /** The remedy's text, without the terminal commands that `actions` replace. */
  text: string | undefined;
  actions: RemedyAction[];
}

export type DisplayedProblem = Omit<Problem, 'code'> & Partial<Pick<Problem, 'code'>>;

/** Provides the buttons of every `Notice`. It is a context because those actions themselves import `Notice`. */
export const RemedyContext: Context<(problem: DisplayedProblem) => Remedy> = createContext(
  ({ remedy }: DisplayedProblem): Remedy => ({ text: remedy, actions: [] }),
);
