import type { Digest, Encoding, Omission } from './waybill.ts';

export const TIERS = ['full', 'skeleton', 'outline'] as const;
/** A view that can be requested. Tracked files use the configured tier; a pin specifies its own. */
export type Tier = (typeof TIERS)[number];

/** Paths and patterns are project-relative, with forward slashes. The project root is the directory `.`. */
export type Selector =
  | { type: 'file'; path: string }
  | { type: 'folder'; path: string }
  /**
   * `base` is a leading directory of `pattern` that is matched literally, although its name contains glob characters.
   */
  | { type: 'glob'; pattern: string; base?: string }
  | { type: 'range'; path: string; from: number; to: number }
  | { type: 'symbol'; path: string; symbol: string };

/**
 * Directives apply in order: a drop excludes what earlier pins and tracked files select, and a later pin restores it.
 */
export type SelectionDirective =
  | { action: 'pin'; selector: Selector; view: Tier }
  | { action: 'drop'; selector: Selector };

export interface Note {
  id: string;
  text: string;
}

/** A file attached to one draft: a workspace path, or uploaded bytes with the charset that the user chose for them. */
export type Attachment = { path: string } | { name: string; bytes: Uint8Array; charset?: string };

/** An upload that was omitted. It may contain a secret, so only the omission is stored for a retry, not the content. */
export interface OmittedUpload {
  id: string;
  omission: Omission;
}

/** A file's state when the user injected it. `sent_digest` is the digest of the stored body. */
export interface InjectedFile {
  path: string;
  source_digest: Digest;
  source_bytes: number;
  sent_digest: Digest;
  view: 'full' | 'cells' | 'extracted' | 'image';
  encoding: Encoding | null;
  media_type: string | null;
}

export interface Injection extends InjectedFile {
  /** The `seq` of its `context` message. */
  message: number;
}

/** The items requested for the context. Tracked files and rules come from the project's settings. */
export interface Selection {
  choices: SelectionDirective[];
  notes: Note[];
  attachments: Attachment[];
  omittedUploads?: OmittedUpload[];
  /** The draft's `@` mentions. They are treated as attachments of that draft. */
  mentions: Selector[];
  injections: Injection[];
  /** Paths that the thread's tools have touched. Their rules are loaded as for selected files. */
  touchedPaths?: string[];
  /** Skills requested for this run only. */
  skills: string[];
  /** The chosen agent's own instructions. */
  instructions: { agent: string; text: string } | null;
}

export const EMPTY_SELECTION: Selection = {
  choices: [],
  notes: [],
  attachments: [],
  mentions: [],
  injections: [],
  skills: [],
  instructions: null,
};
