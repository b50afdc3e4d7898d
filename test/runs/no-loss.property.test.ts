// Every line in these workspaces is a unique token, so a line that is in no file is lost content.
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createThread, deleteThread, forkThread } from '../../src/app/threads/threads.ts';
import { redoThread, undoThread } from '../../src/app/threads/undo.ts';
import { applyThreadWorktree, discardThreadWorktree, enterWorktree } from '../../src/app/threads/worktrees.ts';
import { WaybillError } from '../../src/contracts/errors.ts';
import type { UndoResult } from '../../src/runs/changes/undo.ts';
import { createWriteReply, trustAll } from '../automation/support.ts';
import { createTestApp, type TestApp } from '../support/app.ts';
import { createTestDirectory } from '../support/repo.ts';
import { AUTO, createShellReply } from './support.ts';

const COMMITTED_PATHS = ['clean', 'dirty', 'formatted', 'private/row'];
const UNCOMMITTED_PATHS = ['dirty', 'untracked', 'a.local', 'data/rows', '.env', 'nested/file'];
const pathArbitrary = fc.constantFrom(...COMMITTED_PATHS, ...UNCOMMITTED_PATHS, 'new', 'b.local', 'data/new');
const actionArbitrary = fc.record({
  type: fc.constantFrom('write', 'append', 'move', 'move', 'remove', 'user'),
  path: pathArbitrary,
  target: pathArbitrary,
});
const eventArbitrary = fc.oneof(
  { weight: 5, arbitrary: fc.array(actionArbitrary, { minLength: 1, maxLength: 3 }) },
  { weight: 5, arbitrary: fc.constantFrom('undo', 'undo-all', 'undo-all', 'redo') },
  { weight: 5, arbitrary: fc.constantFrom('worktree', 'worktree', 'fork', 'apply', 'discard', 'delete') },
  { weight: 1, arbitrary: fc.record({ killed: actionArbitrary }) },
);
type Action = typeof actionArbitrary extends fc.Arbitrary<infer T> ? T : never;
type TestEvent = typeof eventArbitrary extends fc.Arbitrary<infer T> ? T : never;
/** The content of each file, by absolute path. */
type DiskState = Map<string, string>;

const TOKEN_PATTERN = /token-[\w-]+/g;
const listTokens = (state: DiskState) => new Set(state.values().flatMap((text) => text.match(TOKEN_PATTERN) ?? []));

function listChangedPaths(before: DiskState, after: DiskState, root: string) {
  const paths = [...new Set([...before.keys(), ...after.keys()])].filter(
    (path) => before.get(path) !== after.get(path),
  );
  return paths.flatMap((path) => (path.startsWith(`${root}/`) ? [relative(root, path)] : [])).sort();
}

class Scenario {
  readonly #testApp: TestApp;
  #thread: string;
  #tokenCount = 0;
  /** Tokens that git has, or that the agent removed from a worktree, which apply then removes from the checkout. */
  readonly #expendableTokens = new Set(COMMITTED_PATHS.map((path) => `token-${path.replace('/', '-')}`));
  /** The checkout has received these, so a worktree's copy is not unapplied work, even if the checkout removes them. */
  readonly #appliedTokens = new Set<string>();

  constructor(testApp: TestApp) {
    this.#testApp = testApp;
    this.#thread = createThread(testApp.app, testApp.location).id;
    for (const path of UNCOMMITTED_PATHS) testApp.repo.write({ [path]: this.#createLine() });
    testApp.repo.git('init', '-q', 'nested');
  }

  async play(event: TestEvent) {
    const { app, location } = this.#testApp;
    try {
      if (typeof event === 'object') await ('killed' in event ? this.#runAndKill(event.killed) : this.#run(event));
      else if (event === 'worktree') await enterWorktree(app, location, this.#thread);
      else if (event === 'fork') this.#thread = (await forkThread(app, location, this.#thread)).id;
      else if (event === 'apply') await this.#apply();
      else if (event === 'discard' || event === 'delete') await this.#removeWorktree(event);
      else await this.#undoOrRedo(event);
    } catch (error) {
      const refusals = ['nothing_to_undo', 'nothing_to_redo', 'no_worktree'];
      if (!(error instanceof WaybillError && refusals.includes(error.code))) throw error;
    }
  }

  #createLine = () => `token-${this.#tokenCount++}\n`;

  #getRoot() {
    const { worktree, home } = this.#testApp.app.store.threads.require(this.#thread);
    return worktree?.root ?? home;
  }

  #readDisk(): DiskState {
    const roots = [this.#testApp.repo.root, join(this.#testApp.home, 'worktrees')].filter((root) => existsSync(root));
    const entries = roots.flatMap((root) => readdirSync(root, { recursive: true, withFileTypes: true }));
    const paths = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
    return new Map(
      paths.filter((path) => !/\/\.git(\/|$)/.test(path)).map((path) => [path, readFileSync(path, 'utf8')]),
    );
  }

  #createCommand({ type, path, target }: Action) {
    if (type === 'remove') return `rm -f ${path}`;
    const createParents = `mkdir -p data nested private`;
    return `${createParents}; ${type === 'move' ? `mv ${path} ${target}` : `echo ${this.#createLine().trim()} >> ${path}`}`;
  }

  async #run(actions: Action[]) {
    const workspace = createTestDirectory({}, this.#getRoot());
    const replies = actions.map((action) => () => {
      if (action.type === 'write') return createWriteReply(action.path, this.#createLine());
      if (action.type !== 'user') return createShellReply(this.#createCommand(action));
      workspace.write({ [action.path]: this.#createLine() });
      return createShellReply('true');
    });
    this.#testApp.model.reply(...replies);
    const before = this.#readDisk();
    expect((await this.#testApp.send('go', { ...AUTO, thread: this.#thread })).status).toBe('completed');
    this.#noteAgentRemovals(before);
  }

  async #runAndKill(action: Action) {
    const marker = join(this.#testApp.repo.path('.git'), 'marker');
    const before = this.#readDisk();
    this.#testApp.model.reply(createShellReply(`${this.#createCommand(action)}; touch ${marker}; sleep 60`));
    const { child, done } = this.#testApp.spawn(['run', 'go', '--mode', 'auto', '--thread', this.#thread]);
    await expect.poll(() => existsSync(marker), { timeout: 20_000 }).toBe(true);
    child.kill('SIGKILL');
    await done;
    rmSync(marker);
    this.#noteAgentRemovals(before);
  }

  #noteAgentRemovals(before: DiskState) {
    const root = this.#getRoot();
    if (root === this.#testApp.repo.root) return;
    const inWorktree = (state: DiskState) => new Map([...state].filter(([path]) => path.startsWith(root)));
    for (const token of listTokens(inWorktree(before)).difference(listTokens(inWorktree(this.#readDisk()))))
      this.#expendableTokens.add(token);
  }

  /** The report lists exactly what changed, and the opposite command brings back every token. */
  async #undoOrRedo(command: 'undo' | 'undo-all' | 'redo') {
    const { app, location } = this.#testApp;
    const undo = (others: boolean, id?: string | null) =>
      undoThread(app, location, this.#thread, { others, run: app.store.runs.get(id ?? '') });
    const redo = () => redoThread(app, location, this.#thread);
    const before = this.#readDisk();
    const result = await (command === 'redo' ? redo() : undo(command === 'undo-all'));
    const after = this.#readDisk();
    this.#expectReportToMatch(result, before, after);
    const lostTokens = listTokens(before).difference(listTokens(after));
    if (command === 'redo' || lostTokens.size === 0) {
      // Redo only replaces content that the run had replaced before, and that the store therefore has.
      const bodies = app.store.db.all<{ text: string }>('SELECT CAST(data AS TEXT) AS text FROM bodies');
      for (const token of lostTokens) expect(bodies.some(({ text }) => text.includes(`${token}\n`))).toBe(true);
      return;
    }
    await redo();
    expect(lostTokens.difference(listTokens(this.#readDisk()))).toEqual(new Set());
    await undo(command === 'undo-all', result.run);
  }

  #expectReportToMatch({ run, restored, deleted, checkout }: UndoResult, before: DiskState, after: DiskState) {
    const { app, repo } = this.#testApp;
    const runRoot = app.store.runs.getWaybill(app.store.runs.require(run!)).workspace.root;
    const root = existsSync(runRoot) ? runRoot : repo.root;
    expect(listChangedPaths(before, after, root)).toEqual(restored);
    expect(restored.filter((path) => !after.has(join(root, path)))).toEqual(deleted);
    if (root !== repo.root) expect(listChangedPaths(before, after, repo.root)).toEqual(checkout.toSorted());
  }

  async #apply() {
    const { app, location, repo } = this.#testApp;
    const before = this.#readDisk();
    const { applied } = await applyThreadWorktree(app, location, this.#thread).catch((error: unknown) => {
      if (error instanceof WaybillError && error.code === 'conflict') return { applied: [] };
      throw error;
    });
    const after = this.#readDisk();
    expect(listChangedPaths(before, after, repo.root)).toEqual(applied.toSorted());
    expect(listTokens(before).difference(listTokens(after)).difference(this.#expendableTokens)).toEqual(new Set());
    for (const path of applied)
      for (const token of after.get(repo.path(path))?.match(TOKEN_PATTERN) ?? []) this.#appliedTokens.add(token);
  }

  /** Confirms only when asked to. Every file whose content is lost was named in the question. */
  async #removeWorktree(command: 'discard' | 'delete') {
    const { app, location } = this.#testApp;
    const { forked_from } = app.store.threads.require(this.#thread);
    // Acting on the parent covers a worktree that is removed from under a fork.
    const id = forked_from && app.store.threads.get(forked_from)?.worktree ? forked_from : this.#thread;
    const root = app.store.threads.require(id).worktree?.root ?? '/';
    const execute = (confirmed: boolean) =>
      (command === 'delete' ? deleteThread : discardThreadWorktree)(app, location, id, confirmed);
    const before = this.#readDisk();
    let question = '';
    await execute(false).catch((error: unknown) => {
      if (!(error instanceof WaybillError && error.code === 'unapplied_work')) throw error;
      expect(this.#readDisk()).toEqual(before);
      question = error.message;
      return execute(true);
    });
    const keptTokens = listTokens(this.#readDisk()).union(this.#expendableTokens).union(this.#appliedTokens);
    for (const entry of before) {
      if (!listTokens(new Map([entry])).isSubsetOf(keptTokens)) expect(question).toContain(relative(root, entry[0]));
    }
    if (!app.store.threads.get(this.#thread)) this.#thread = createThread(app, location).id;
  }
}

test('no Waybill command loses content that it did not name first, and every report agrees with the disk', async () => {
  const property = fc.asyncProperty(fc.array(eventArbitrary, { minLength: 6, maxLength: 12 }), async (events) => {
    const files = Object.fromEntries(COMMITTED_PATHS.map((path) => [path, `token-${path.replace('/', '-')}\n`]));
    const testApp = await createTestApp({
      files: {
        ...files,
        '.gitignore': '*.local\ndata/\n.env\n',
        '.waybill/project.toml': `verify = "test ! -f formatted || echo '# formatted' >> formatted"\n[context]\nnever_send = ["private/**"]`,
      },
    });
    await trustAll(testApp);
    const scenario = new Scenario(testApp);
    for (const event of events) await scenario.play(event);
  });
  const move = (path: Action['path'], target: Action['path']): Action => ({ type: 'move', path, target });
  await fc.assert(property, {
    numRuns: Number(process.env.WAYBILL_TEST_RUNS ?? 6),
    examples: [
      [
        [
          [move('.env', 'new'), move('a.local', 'dirty')],
          'undo-all',
          { killed: move('untracked', 'b.local') },
          'undo-all',
        ],
      ],
      [['worktree', [move('clean', 'data/new')], 'fork', [move('dirty', 'new')], 'apply', 'undo-all', 'delete']],
    ],
  });
});
