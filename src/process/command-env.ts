import type { Env } from '../contracts/settings.ts';

/** Makes editors accept their input unchanged, pagers print, and prompts fail, since nobody can answer them. */
const NON_INTERACTIVE_ENV = {
  EDITOR: 'true',
  VISUAL: 'true',
  GIT_EDITOR: 'true',
  GIT_SEQUENCE_EDITOR: 'true',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  MANPAGER: 'cat',
  GIT_TERMINAL_PROMPT: '0',
  GIT_ASKPASS: '',
  SSH_ASKPASS_REQUIRE: 'never',
  GCM_INTERACTIVE: 'never',
  GH_PROMPT_DISABLED: '1',
  DEBIAN_FRONTEND: 'noninteractive',
  PIP_NO_INPUT: '1',
  PYTHONUNBUFFERED: '1',
  TERM: 'dumb',
  // At level 0, a nested Bash that finds a socket on its input or SSH_CLIENT in its environment reads ~/.bashrc.
  SHLVL: '1',
};

/** Variables through which the shell that started Waybill would run code in a command's shell, or change its syntax. */
const SHELL_STATE_PATTERN = /^(?:BASH_ENV|BASHOPTS|SHELLOPTS|BASH_FUNC_.*|CDPATH|GLOBIGNORE|OLDPWD)$/;

/** Returns `env` for a command that has no terminal, independent of how Waybill was started. */
export function buildCommandEnv(env: Env): Env {
  const inherited = Object.entries(env).filter(([name]) => !SHELL_STATE_PATTERN.test(name));
  return { ...Object.fromEntries(inherited), ...NON_INTERACTIVE_ENV };
}
