const KIB = 1024;
const MIB = 1024 * KIB;
const MINUTE_MS = 60_000;

/** The single definition of every limit and default size. docs/limits.md lists them for users. */
export const LIMITS = {
  fileSentBytes: 2 * MIB,
  fileOnDiskBytes: 32 * MIB,
  /** These bound a syntax tree's memory use: tree-sitter's parse steps, and the punctuation characters in a script. */
  parserSteps: 10_000_000,
  scriptPunctuation: 3_000_000,
  contextTokens: 128_000,
  contextBytes: 2 * MIB,
  /** The maximum fraction of a known context window that composed context may use. */
  contextWindowFraction: 0.6,
  selectedFiles: 100_000,
  /**
   * The maximum bytes of over-budget files that are tokenized. Beyond it, larger files are omitted based on their size
   * alone.
   */
  overflowMeasuredBytes: 2 * MIB,
  /** The maximum width and height of an image. Anthropic rejects a request with a larger one. */
  imageEdgePixels: 8000,
  derivedCacheBytes: 256 * MIB,
  /** The search index covers this prefix of a source file or document, and of a data file such as JSON. */
  indexedFileChars: MIB,
  indexedDataChars: 32 * KIB,
  suggestedFiles: 200,
  /** The maximum size of the pins that `--suggest` adds at once. */
  suggestedTokens: 40_000,
  mapTokens: 1200,
  globChars: 1024,
  globGroups: 3,
  /**
   * Wildcards beyond one `**` per glob and one `*` per segment. Each multiplies the worst-case match time by a
   * segment's length.
   */
  globWildcards: 2,
  promptBytes: 2 * MIB,
  settingsFileBytes: 2 * MIB,
  /** Limits on the process that extracts the text of one PDF or Word document. */
  documentTimeoutMs: 30_000,
  documentMemoryBytes: 1024 * MIB,
  /** The directories that are searched below one directory of skills or of prompt commands. */
  skillSearchDirectories: 5000,
  ruleImportDepth: 5,
  /** Distinct @ mentions in one rule file. */
  ruleMentions: 1000,
  instructionDirectories: 2000,
  /** Per rule directory, such as .cursor/rules. */
  instructionRuleFiles: 2000,
  /** The maximum age at which Waybill relies on its information about an external agent's instruction loading. */
  agentRulesMaxAgeMs: 180 * 24 * 60 * MINUTE_MS,
  /** Limits on the scan of withheld files, whose text is redacted from tool output. */
  redactionScanFiles: 2000,
  redactionScanBytes: 32 * MIB,
  /** The total size of the personal rules, skills and commands in a backup. */
  backupPersonalBytes: 128 * MIB,
  /** The maximum number of directories that are searched for withheld files and nested settings. */
  projectDirectories: 100_000,
  toolOutputLines: 2000,
  toolOutputBytes: 50 * KIB,
  /** Limits on a run's snapshot of the files whose content is not stored in git. */
  snapshotFiles: 20_000,
  snapshotBytes: 64 * MIB,
  snapshotTimeoutMs: 10_000,
  /** The part of a snapshot for the files that git ignores. */
  snapshotIgnoredFiles: 2000,
  snapshotIgnoredBytes: 16 * MIB,
  /** How long `run` waits for the first byte of piped standard input. */
  stdinTimeoutMs: 3000,
  runSteps: 100,
  commandTimeoutMs: 10 * MINUTE_MS,
  /** The retained output of one command. Beyond it, the first and the last half are retained. */
  commandOutputChars: 8 * MIB,
  /** Per thread. */
  backgroundCommands: 8,
  /** The files and directories that the sandbox masks or protects individually. Each is one mount. */
  sandboxMounts: 1000,
  /** Idle timeouts for model servers. A local server may be processing a long prompt on a slow machine. */
  hostedIdleTimeoutMs: 10 * MINUTE_MS,
  localIdleTimeoutMs: 30 * MINUTE_MS,
  /** The maximum retry delay that a provider may request. */
  retryDelayMs: 2 * MINUTE_MS,
  approvalTimeoutMs: 24 * 60 * MINUTE_MS,
  /**
   * How long a run's process may be unresponsive before a cancel request, or another process's message, takes over the
   * thread's lease.
   */
  leaseOwnerIdleTimeoutMs: 30_000,
  /** For Codex or an ACP agent: the timeout to start or open a session, and the idle timeout during a run. */
  agentStartTimeoutMs: MINUTE_MS,
  agentIdleTimeoutMs: 15 * MINUTE_MS,
  agentMessageBytes: 32 * MIB,
  /** The maximum size of the conversation transcript that is sent to a new session of such an agent. */
  transcriptBytes: 64 * KIB,
  signInLinkTtlMs: 15 * MINUTE_MS,
  /** The maximum size of one request to the workbench server, including base64 attachments. */
  requestBytes: 48 * MIB,
  threadSearchChars: 500,
  reviewFiles: 500,
  relayDefaultPageSize: 50,
  relayMaxPageSize: 100,
  relayMessageChars: 16_384,
  relayReadChars: 65_536,
  relayDepth: 1,
  relayOutstanding: 4,
  relayExpiryMs: 24 * 60 * MINUTE_MS,
  /** The default expiry of a relay send. It is shorter than `agentIdleTimeoutMs`. */
  relayDefaultExpiryMs: 10 * MINUTE_MS,
  /** The timeout for an MCP server to start, and to respond to a call. */
  mcpTimeoutMs: MINUTE_MS,
  /**
   * After a start exceeds `mcpTimeoutMs`, later starts use this timeout, until one succeeds or `mcpTimeoutMarkerTtlMs`
   * has elapsed.
   */
  mcpRestartTimeoutMs: 3000,
  mcpTimeoutMarkerTtlMs: 60 * MINUTE_MS,
  /** Together with Waybill's own tools, this stays under OpenAI's limit of 128. */
  loadMcpTools: 100,
  workflowSteps: 64,
  parallelSteps: 16,
  stepRetries: 10,
  /** The maximum number of times that a step is restarted after its process exited. */
  stepInterruptions: 3,
  /** The maximum length of a step's output that is passed to a later step. */
  stepOutputChars: 16_384,
  evaluationRepeats: 20,
  /** Cases, times the agents and models compared, times the repeats. */
  evaluationTrials: 1000,
  regexTimeoutMs: 1000,
  /** A schedule's due time counts as missed once it is overdue by this much. */
  scheduleGraceMs: 5 * MINUTE_MS,
  retainedFirings: 200,
  /** A managed server may have a large model to load. */
  serverStartTimeoutMs: 5 * MINUTE_MS,
} as const;
