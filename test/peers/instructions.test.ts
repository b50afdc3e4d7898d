// Checks Effective Instructions against the real agents: the files that it reports as loaded are those in the model
// request.
import { execFile } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { resolveEffectiveInstructions } from '../../src/context/instructions/effective/effective.ts';
import { startFakeModel } from '../support/model/server.ts';
import { createTestDirectory, createTestRepo } from '../support/repo.ts';
import { loadTestWorkspaceContext } from '../support/workspace-context.ts';
import { createAgentSetup, isTurnRequest, buildOneShotCommand } from './agent-setups.ts';

const importChainFiles = Object.fromEntries([1, 2, 3, 4, 5, 6].map((n) => [`chain/c${n}.md`, `@c${n + 1}.md`]));

/** The test appends a marker line to each file. */
const PROJECTS: Record<string, { directory: string; files: Record<string, string>; links?: Record<string, string> }> = {
  'every name, with imports': {
    directory: '.',
    files: {
      'AGENTS.md': '@docs/a.md',
      'CLAUDE.md':
        '@docs/a.md @b.txt @README @b.json @b.xyz\n\n<rules>\n@docs/html.md\n</rules>\n\n` @docs/code.md `\n\nSee @docs/comma.md, @9.md and @docs/stop.md.\n\n@chain/c1.md',
      'GEMINI.md': '@docs/a.md\n\n` @docs/code.md `\n\nSee @docs/comma.md, @9.md and @docs/stop.md.\n\n@chain/c1.md',
      'CLAUDE.local.md': '',
      'CONTEXT.md': '',
      '.claude/CLAUDE.md': '',
      '.claude/rules/deep/always.md': '',
      '.claude/rules/web.md': '---\npaths:\n  - "web/**"\n---',
      'docs/a.md': '',
      'docs/code.md': '',
      'docs/stop.md': '',
      'docs/comma.md': '',
      '9.md': '',
      'docs/html.md': '',
      'b.txt': '',
      'b.json': '',
      'b.xyz': '',
      README: '',
      'docs/listed.md': '',
      'below/AGENTS.md': '',
      'below/CLAUDE.md': '',
      'below/GEMINI.md': '',
      'opencode.json': '{ "instructions": ["docs/list*.md"] }',
      ...importChainFiles,
    },
  },
  'AGENTS.md alone, from a subdirectory and over the size limit': {
    directory: 'a/b',
    files: {
      'AGENTS.md': 'Some rule.\n'.repeat(2000),
      'a/AGENTS.override.md': 'Other rule.\n'.repeat(2000),
      'a/AGENTS.md': '',
      'a/b/AGENTS.md': '',
      'a/b/CONTEXT.md': '',
      'c/AGENTS.md': '',
      'a/b/.gemini/settings.json': '{ "context": { "fileName": "AGENTS.md" } }',
    },
  },
  'symlinks, and imports from a parent directory': {
    directory: 'a',
    files: {
      'AGENTS.md': '@docs/a.md',
      'docs/a.md': '',
      'a/CLAUDE.md': '@own.md',
      'a/own.md': '',
      'a/GEMINI.md': '',
      '.claude/rules/r.md': '',
      'opencode.json': '{ "instructions": ["docs/a.md"] }',
    },
    links: { 'CLAUDE.md': 'AGENTS.md', 'GEMINI.md': 'AGENTS.md' },
  },
};

describe.each(['codex', 'claude', 'gemini', 'opencode'] as const)('%s', (agent) => {
  test.each(Object.keys(PROJECTS))('%s', async (name) => {
    const { directory, files, links = {} } = PROJECTS[name]!;
    const markedFiles = Object.entries(files).map(([path, text]) => [
      path,
      text.startsWith('{') ? text : `${text}\n\nMARK(${path})\n`,
    ]);
    const repo = createTestRepo(Object.fromEntries(markedFiles));
    for (const [path, target] of Object.entries(links)) symlinkSync(target, repo.path(path));
    const model = await startFakeModel();
    onTestFinished(() => model.close());

    const setup = createAgentSetup(agent, model);
    const { env, home } = setup;
    const command = buildOneShotCommand(agent, setup, 'hi');
    const run = promisify(execFile)(command[0]!, command.slice(1), {
      cwd: repo.path(directory),
      env: { ...env, PATH: process.env.PATH, HOME: createTestDirectory(home).root },
      timeout: 120_000,
    });
    run.child.stdin?.end();
    await run;
    const received = Array.from(
      model.requests.findLast(isTurnRequest)!.raw.matchAll(/MARK\((.*?)\)/g),
      ([, path]) => path,
    );

    const report = await resolveEffectiveInstructions(await loadTestWorkspaceContext(repo.root), {
      agent,
      folder: directory,
    });
    const includedFiles = report.files.filter((file) => Object.values(file.loads)[0]?.status === 'included');
    expect(received.toSorted()).toEqual(includedFiles.map((file) => file.link_to ?? file.path).sort());
    // Gemini inlines an import at its mention, before the marker at the end of the importing file.
    if (agent === 'gemini') return;
    const order = report.agents[0]!.order.flatMap((path) => includedFiles.filter((file) => file.path === path));
    expect(received).toEqual(order.map((file) => file.link_to ?? file.path));
  });
});
