// Each agent's loading rules, as data. test/peers/instructions.test.ts verifies the observed entries against the real
// programs.
import type { AgentRulesProvenance, InstructionAgent } from '../../../contracts/instructions.ts';

/** A directory of rule files whose front matter specifies when each one applies. */
export interface RuleDirectory {
  path: string;
  suffix: string;
  /**
   * The front matter keys for the globs that a rule applies to, for applying it always, and for letting the agent
   * choose it.
   */
  keys: { globs: string; always?: string; description?: string };
  /** When a file applies if its front matter has none of `keys`. */
  defaultActivation: 'always' | 'manual';
  /** Set if a file loads at startup when its front matter is invalid YAML, or its globs match everything. */
  strictGlobs?: true;
  /** The instruction file in the same directory that is loaded after these rules. */
  before?: string;
}

/** A settings file in the project that can change what is loaded. */
export interface AgentSettingsFile {
  path: string;
  /** Whether it is read only in the agent's start directory, and not in its ancestors. */
  startOnly?: true;
  /** Setting names that make every result uncertain if the file contains one. */
  unevaluatedKeys?: string[];
  /** The JSON key path for additional file names to look for in each directory. */
  names?: string[];
  /** The JSON key path for additional files or globs to load. */
  files?: string[];
}

export interface ImportRules {
  depth: number;
  /** A file name in which @ is plain text. */
  disabledInFile?: string;
  /** The pattern that the text after @ must match. */
  start?: RegExp;
  /** How a period or comma after the path is handled, if known. */
  punctuation?: 'dropped' | 'kept';
  /** The extensions that it is known to import, if it does not import every file type. */
  knownExtensions?: RegExp;
  /** Whether it ignores imports in HTML blocks and indented code. */
  proseOnly?: true;
  /**
   * `asks` if it prompts before importing from outside its start directory, `never` if it imports nothing from outside
   * the project.
   */
  outside: 'asks' | 'never';
}

export interface AgentRules {
  name: string;
  facts: Omit<AgentRulesProvenance, 'stale'>;
  precedence: string;
  /** The file names that it looks for in a directory, in order. */
  names: string[];
  /**
   * Which of `names` it loads: all, the first in each directory, or only the first name found in any directory from the
   * root to the start directory.
   */
  nameSelection: 'all' | 'first_in_folder' | 'first_name';
  /** Used instead if no directory from the root to the start directory has any of `names`. */
  fallbackNames?: string[];
  /** File names that it looks for only in the project root. */
  rootNames?: string[];
  /** File names that are known to be read only from user reports. */
  reportedNames?: string[];
  nearestFirst?: true;
  /** Outside a git repository it reads only its start directory, and no ancestors. */
  needsGit?: true;
  /** How it treats files in directories that are not on the path from the root to its start directory. */
  otherDirectories: 'never' | 'on_read' | 'reported';
  /** How it deduplicates: by `file` for one file under several names, or by `text` for identical content too. */
  deduplicateBy?: 'file' | 'text';
  imports?: ImportRules;
  capBytes?: number;
  maxFileBytes?: number;
  /** Whether it strips a file's front matter and HTML comments. */
  stripsMarkup?: true;
  ruleDirectory?: RuleDirectory;
  settings?: AgentSettingsFile[];
  /** Describes a private setting that disables all its project files until the user enables them. */
  gate?: string;
  /**
   * Describes a condition outside the project that can disable its fallback names, if the root has none of the `first`
   * names.
   */
  fallbackGate?: { first: string[]; reason: string };
  uncertainties: string[];
  notInspected: string[];
}

export const AGENT_RULES: Record<Exclude<InstructionAgent, 'builtin'>, AgentRules> = {
  codex: {
    name: 'Codex',
    facts: { version: '0.182.0', checked_on: '2027-01-08', basis: 'observed' },
    precedence:
      'One file per directory, from the git root down to where it starts. They share one size cap, spent root first.',
    names: ['AGENTS.override.md', 'AGENTS.md'],
    nameSelection: 'first_in_folder',
    needsGit: true,
    otherDirectories: 'never',
    capBytes: 32 * 1024,
    settings: [
      { path: '.codex/config.toml', unevaluatedKeys: ['project_doc_max_bytes', 'project_doc_fallback_filenames'] },
    ],
    uncertainties: [
      'Your own Codex config can change the size cap, the fallback names and what marks the root.',
      'A project that you marked as untrusted may load nothing.',
      'A running thread does not see edits to these files.',
    ],
    notInspected: ['~/.codex/AGENTS.md', '~/.codex/AGENTS.override.md', '~/.codex/config.toml'],
  },
  claude: {
    name: 'Claude Code',
    facts: { version: '2.1.355', checked_on: '2027-01-08', basis: 'observed' },
    precedence:
      'Every file from the root down to where it starts is joined, the nearest last. AGENTS.md is read only if there is no CLAUDE.md or CLAUDE.local.md on the way.',
    names: ['CLAUDE.md', '.claude/CLAUDE.md', 'CLAUDE.local.md'],
    nameSelection: 'all',
    fallbackNames: ['AGENTS.md', '.claude/AGENTS.md'],
    otherDirectories: 'on_read',
    deduplicateBy: 'file',
    imports: {
      depth: 4,
      punctuation: 'dropped',
      knownExtensions: /^(?:|\.md|\.txt|\.json)$/,
      proseOnly: true,
      outside: 'asks',
    },
    maxFileBytes: 4 * 1024 * 1024,
    stripsMarkup: true,
    ruleDirectory: {
      path: '.claude/rules',
      suffix: '.md',
      keys: { globs: 'paths' },
      defaultActivation: 'always',
      strictGlobs: true,
      before: 'CLAUDE.local.md',
    },
    settings: [
      { path: '.claude/settings.json', unevaluatedKeys: ['claudeMdExcludes'] },
      { path: '.claude/settings.local.json', unevaluatedKeys: ['claudeMdExcludes'] },
    ],
    fallbackGate: {
      first: ['CLAUDE.md', '.claude/CLAUDE.md', 'CLAUDE.local.md'],
      reason: 'A CLAUDE.md above the project, or an older release, turns AGENTS.md off.',
    },
    uncertainties: [
      'A CLAUDE.md in a directory above the project loads too, and turns AGENTS.md off.',
      'Releases before 2.1.277 do not read AGENTS.md.',
      'Your own instructionFiles and claudeMdExcludes settings can change what loads.',
    ],
    notInspected: [
      '~/.claude/CLAUDE.md',
      '~/.claude/rules',
      'auto memory',
      'managed policy',
      'directories above the project',
    ],
  },
  gemini: {
    name: 'Gemini CLI',
    facts: { version: '0.72.0', checked_on: '2027-01-08', basis: 'observed' },
    precedence: 'Every file from the git root down to where it starts is joined, sorted by path.',
    names: ['GEMINI.md'],
    nameSelection: 'all',
    needsGit: true,
    otherDirectories: 'on_read',
    deduplicateBy: 'file',
    imports: { depth: 5, start: /^[./a-z]/i, punctuation: 'kept', outside: 'never' },
    settings: [{ path: '.gemini/settings.json', startOnly: true, names: ['context', 'fileName'] }],
    gate: 'It loads no project file unless you have told it to trust the directory.',
    uncertainties: ['Your own context.fileName setting can add names, such as AGENTS.md.'],
    notInspected: [
      '~/.gemini/GEMINI.md',
      '~/.gemini/settings.json',
      'trusted directories',
      'private memory',
      'extensions',
    ],
  },
  opencode: {
    name: 'opencode',
    facts: { version: '1.19.6', checked_on: '2027-01-08', basis: 'observed' },
    precedence:
      'The first of AGENTS.md, CLAUDE.md and CONTEXT.md that is found on the way up wins, and all its copies load, nearest first. Then the "instructions" of opencode.json.',
    names: ['AGENTS.md', 'CLAUDE.md', 'CONTEXT.md'],
    nameSelection: 'first_name',
    nearestFirst: true,
    otherDirectories: 'on_read',
    settings: [
      { path: 'opencode.json', files: ['instructions'] },
      { path: 'opencode.jsonc', files: ['instructions'] },
      { path: '.opencode/opencode.json', files: ['instructions'] },
      { path: '.opencode/opencode.jsonc', files: ['instructions'] },
    ],
    fallbackGate: {
      first: ['AGENTS.md'],
      reason: 'A flag, or a file above the project, can turn its other names off.',
    },
    uncertainties: ['A flag of your own can turn CLAUDE.md off, and your own config can add files and addresses.'],
    notInspected: ['~/.config/opencode', '~/.claude/CLAUDE.md', 'addresses and outside paths in "instructions"'],
  },
  cursor: {
    name: 'Cursor',
    facts: { version: null, checked_on: '2027-01-02', basis: 'reported' },
    precedence: 'Rules that apply are combined. Their order is not known.',
    names: ['AGENTS.md'],
    nameSelection: 'all',
    rootNames: ['.cursorrules', 'CLAUDE.md'],
    reportedNames: ['.cursorrules', 'CLAUDE.md'],
    otherDirectories: 'reported',
    ruleDirectory: {
      path: '.cursor/rules',
      suffix: '.mdc',
      keys: { globs: 'globs', always: 'alwaysApply', description: 'description' },
      defaultActivation: 'manual',
    },
    uncertainties: ['Cursor is closed source, and its editor and command line differ.'],
    notInspected: ['user rules', 'team rules'],
  },
  copilot: {
    name: 'Copilot',
    facts: { version: null, checked_on: '2027-01-02', basis: 'documented' },
    precedence: 'Everything that applies is combined, equal copies once. No order is defined.',
    names: ['AGENTS.md', 'CLAUDE.md', '.claude/CLAUDE.md', 'GEMINI.md'],
    nameSelection: 'all',
    rootNames: ['.github/copilot-instructions.md'],
    otherDirectories: 'on_read',
    deduplicateBy: 'text',
    imports: { depth: 5, disabledInFile: 'GEMINI.md', outside: 'never' },
    ruleDirectory: {
      path: '.github/instructions',
      suffix: '.instructions.md',
      keys: { globs: 'applyTo' },
      defaultActivation: 'manual',
    },
    uncertainties: [
      'This is the Copilot command line. VS Code, the cloud agent and code review differ, and depend on settings.',
      'How deep its imports go is not documented. Five levels are shown.',
    ],
    notInspected: ['~/.copilot/copilot-instructions.md', '~/.copilot/instructions', 'organisation instructions'],
  },
};
