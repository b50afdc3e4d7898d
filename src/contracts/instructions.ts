import type { Digest, Workspace } from './waybill.ts';

export const INSTRUCTION_AGENTS = ['builtin', 'codex', 'claude', 'gemini', 'opencode', 'cursor', 'copilot'] as const;
export type InstructionAgent = (typeof INSTRUCTION_AGENTS)[number];

/**
 * How an agent loads a file: `included` if it is loaded in full at startup, `partial` if it is truncated, `conditional`
 * if it is loaded later or only for some files, and `uncertain` if that depends on state unknown to Waybill. `omitted`
 * is an unloaded file of a type that the agent reads, and `ignored` is a file of a type that it does not read.
 */
export type LoadStatus = 'included' | 'partial' | 'conditional' | 'uncertain' | 'omitted' | 'ignored';

/** How one agent loads one file: a cell of the file-by-agent matrix. */
export interface InstructionLoad {
  status: LoadStatus;
  /** Such as `shadowed`, `duplicate`, `size_cap`, `on_read`, or an omission's code. Null for a plain inclusion. */
  code: string | null;
  /** One sentence. */
  reason: string;
  /** The directory or globs that it applies to. `.` is the whole project. */
  scope: string;
  /** The number of its bytes that are loaded at startup. */
  loaded_bytes: number;
  /** The file that shadows it, duplicates it or imports it. */
  related: string | null;
}

/** One row of the file-by-agent matrix. It contains none of the file's text. */
export interface InstructionFile {
  /** Project-relative, or `home://…` for a personal file. An import that resolves outside the workspace is shown as written. */
  path: string;
  /** Null for a file that is missing. */
  bytes: number | null;
  /** Null for a file that was not read. */
  digest: Digest | null;
  link_to: string | null;
  /** Has a cell for each of the report's agents. */
  loads: Partial<Record<InstructionAgent, InstructionLoad>>;
}

/** The source and age of Waybill's information about an agent's loading rules. */
export interface AgentRulesProvenance {
  /** The release that the rules were checked against, if the agent names one. */
  version: string | null;
  /** YYYY-MM-DD. Null for the builtin runner, whose results come from its own loading code. */
  checked_on: string | null;
  /** `observed` on the running program, `documented` by its vendor, or `reported` by its users. */
  basis: 'own' | 'observed' | 'documented' | 'reported';
  /** Whether the information is too old for Waybill to rely on. */
  stale: boolean;
}

/** One column of the file-by-agent matrix. */
export interface AgentInstructions {
  agent: InstructionAgent;
  name: string;
  facts: AgentRulesProvenance;
  /** A description of the agent's load order and precedence. */
  precedence: string;
  /** The files that are loaded at startup, in the agent's load order if it defines one. */
  order: string[];
  counts: Record<LoadStatus, number>;
  loaded_bytes: number;
  /** The maximum total bytes that it loads from project files. */
  cap_bytes: number | null;
  uncertainties: string[];
  /** Locations outside the project that the agent also reads and Waybill does not inspect. */
  not_inspected: string[];
}

export interface InstructionConflict {
  code:
    | 'shadowed'
    | 'cut'
    | 'loaded_twice'
    | 'no_instructions'
    | 'diverged'
    | 'broken_import'
    | 'flattened_link'
    | 'withheld'
    | 'wrong_extension';
  agents: InstructionAgent[];
  paths: string[];
  message: string;
  remedy: string;
}

/** Which agent loads which of a project's instruction files. */
export interface EffectiveInstructions {
  /** The digest of the project's files and their load results. It is independent of the scan's location, time and user. */
  digest: Digest;
  workspace: Workspace;
  /** The project-relative directory that external agents are assumed to start in. */
  folder: string;
  /** ISO 8601. Every file was read at this time. */
  scanned_at: string;
  bounds: {
    /**
     * The number of files that git does not ignore. Ignored instruction files are found only in directories that are
     * searched for another reason.
     */
    files_listed: number;
    folders_searched: number;
    max_folders: number;
    max_rule_files: number;
    max_file_bytes: number;
    /** Whether files were skipped because a limit was reached. */
    truncated: boolean;
  };
  agents: AgentInstructions[];
  files: InstructionFile[];
  conflicts: InstructionConflict[];
}

/** A Markdown file whose text is sent as the message when the user types `/NAME`. */
export interface PromptCommand {
  /** The shortest name that no built-in or earlier command has. */
  name: string;
  /** Its qualified names, such as `frontend:component` and `project:review`. */
  aliases: string[];
  description: string;
  argument_hint: string;
  /** Project-relative, or a `home://` path. */
  path: string;
}
