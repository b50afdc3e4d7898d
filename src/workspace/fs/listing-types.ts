/** A path that is excluded from a directory or glob listing, with the rule that excludes it. */
export interface IgnoredPath {
  path: string;
  /** The ignore file that contains the rule: one of the project's, or one of git's own. */
  source: string;
  pattern: string;
}

export interface ListOptions {
  keep?(path: string): boolean;
  /** The listing may stop once more than this number of files have matched. */
  limit?: number;
  /**
   * Also lists each directory that is not traversed: a nested repository, an uninitialized submodule, or an
   * inaccessible directory.
   */
  nested?: boolean;
}
