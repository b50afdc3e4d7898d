// Codex waits for a hook before it continues, which its protocol offers no other way to make it do. Waybill uses that to
// approve the commands that Codex's own rules would run unasked, and to stop Codex right after a compaction.
import { once } from 'node:events';
import { globSync, mkdirSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { homedir, tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { writeAtomic } from '../../util/atomic-write.ts';
import { createTempDirectory } from '../../util/temp-files.ts';
import type { Launch } from '../external/agent-process.ts';
import type { AppServerClient } from './app-server.ts';
import type { HookInput } from './protocol.ts';

/** Forwards the hook's input to Waybill as one line, and prints the answer. An error exits with a nonzero code. */
const CLIENT_SCRIPT = `const socket = require('node:net').connect(process.argv[2]);
socket.write(JSON.stringify(JSON.parse(require('node:fs').readFileSync(0, 'utf8'))) + '\\n');
socket.pipe(process.stdout);
`;
/** An approval may wait for the user this long. */
const HOOK_TIMEOUT_SECONDS = 7 * 24 * 60 * 60;

export class CodexHooks {
  /** Answers the hooks of the current turn. */
  handler: ((input: HookInput) => Promise<object>) | null = null;
  /** Whether Codex may have a rule that allows a command, so that only the hook can enforce the mode. */
  readonly guardsCommands: boolean;
  readonly #command: string;
  readonly #directory = createTempDirectory(tmpdir());
  readonly #server = createServer((socket) => void this.#serveHook(socket)).unref();

  constructor(launch: Launch, cacheDir: string) {
    const script = join(cacheDir, 'runners', 'codex-hook.cjs');
    mkdirSync(dirname(script), { recursive: true });
    writeAtomic(script, CLIENT_SCRIPT);
    const isWindows = process.platform === 'win32';
    const address = isWindows ? `\\\\.\\pipe\\${basename(this.#directory.path)}` : join(this.#directory.path, 'hook');
    // If the socket cannot be created, the hook fails, and Codex then blocks the command.
    this.#server.on('error', () => {}).listen(address);
    const quoteWord = (word: string): string => (isWindows ? `"${word}"` : `'${word.replaceAll("'", `'\\''`)}'`);
    this.#command = [process.execPath, script, address].map(quoteWord).join(' ');
    this.guardsCommands = hasRuleFiles(launch);
  }

  /** The arguments that add the hooks to `codex app-server`, for this process only. */
  get configArguments(): string[] {
    const formatHook = (event: string, matcher: string, onFailure: string): string[] => [
      '-c',
      `hooks.${event}=[{matcher="${matcher}",hooks=[{type="command",command=${JSON.stringify(this.#command)},timeout=${HOOK_TIMEOUT_SECONDS},onFailure="${onFailure}"}]}]`,
    ];
    return [
      ...formatHook('PostCompact', 'auto', 'continue'),
      ...(this.guardsCommands ? formatHook('PreToolUse', 'Bash', 'block') : []),
    ];
  }

  /** Returns the thread config that trusts these hooks and no others, or null if Codex has not loaded them. */
  async loadTrustConfig(server: AppServerClient): Promise<object | null> {
    const { data = [] } = await server
      .call('hooks/list', { cwds: [server.program.launch.cwd] })
      .catch(() => ({ data: [] }));
    const hooks = data.flatMap((entry) => entry.hooks).filter(({ command }) => command === this.#command);
    if (hooks.length < (this.guardsCommands ? 2 : 1)) return null;
    const states = hooks.map(({ key, currentHash }) => [key, { enabled: true, trusted_hash: currentHash }]);
    return { 'hooks.state': Object.fromEntries(states) };
  }

  close(): void {
    this.#server.close();
    this.#directory.remove();
  }

  async #serveHook(socket: Socket): Promise<void> {
    // Codex kills a hook when its turn is interrupted, which resets the connection.
    const lines = createInterface({ input: socket.on('error', () => {}) }).on('error', () => {});
    try {
      const [line] = await once(lines, 'line');
      const input = JSON.parse(line) as HookInput;
      const fallback = input.hook_event_name === 'PreToolUse' ? BLOCK_COMMAND : {};
      socket.end(JSON.stringify((await this.handler?.(input)) ?? fallback));
    } catch {
      socket.end(JSON.stringify(BLOCK_COMMAND));
    }
  }
}

export const BLOCK_COMMAND = { decision: 'block', reason: 'The user did not approve this command.' };

function hasRuleFiles({ env, cwd }: Launch): boolean {
  const directories = [env.CODEX_HOME ?? join(env.HOME ?? homedir(), '.codex'), join(cwd, '.codex'), '/etc/codex'];
  return directories.some((directory) => globSync('rules/*.rules', { cwd: directory }).length > 0);
}
