// Gemini CLI applies the matching rule with the highest priority. Waybill's policy files replace the user's own, so they
// repeat the user's rules in their order, with `ask_user` in place of `allow` for edits, commands and MCP tools.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import type { Mode } from '../../contracts/mode.ts';
import { writeAtomic } from '../../util/atomic-write.ts';
import { computeDigest } from '../../util/digest.ts';
import type { Launch } from '../external/agent-process.ts';
import { loadGeminiRules, type PolicyRule } from './gemini-rules.ts';

const GUARDED_TOOLS = ['write_file', 'replace', 'run_shell_command'];
/** These priorities are above Gemini CLI's settings that allow tools (up to 350), and below `tools.exclude` (400). */
const PRIORITY = { highest: 399, lowest: 351 };

export function applyGeminiPolicy(launch: Launch, cacheDir: string, mode: Mode): Launch {
  const { command, policyPaths } = extractPolicyFlags(launch.command);
  const { rules: userRules, checkers, trustedServers } = loadGeminiRules(launch, policyPaths);
  const rules = [
    // A server with `trust` never asks, whatever the policy, so only `deny` keeps it within the mode.
    ...(mode === 'auto' ? [] : trustedServers).map((mcpName) => ({
      toolName: '*',
      mcpName,
      decision: 'deny',
      denyMessage: 'This MCP server has "trust" set, so it cannot ask for approval and runs only in the mode auto.',
    })),
    ...userRules
      .toSorted((a, b) => b.priority - a.priority || Number(b.decision === 'deny') - Number(a.decision === 'deny'))
      .map(restrictRule),
    { toolName: GUARDED_TOOLS, decision: 'ask_user' },
    { toolName: '*', mcpName: '*', decision: 'ask_user' },
  ];
  let priority = PRIORITY.highest;
  // The order matters only between different decisions.
  const ruleFiles = rules.map((rule, index) => {
    if (index > 0 && rule.decision !== rules[index - 1]!.decision) priority = Math.max(priority - 1, PRIORITY.lowest);
    return stringify({ rule: [{ ...rule, priority }] });
  });
  // Gemini CLI skips a whole file for one invalid entry, so each entry gets a file of its own.
  const texts = [...ruleFiles, ...checkers.map((checker) => stringify({ safety_checker: [checker] }))];
  const directory = join(cacheDir, 'runners', `gemini-${computeDigest(texts.join('\n')).slice(-16)}`);
  mkdirSync(directory, { recursive: true });
  for (const [index, text] of texts.entries())
    writeAtomic(join(directory, `${String(index).padStart(5, '0')}.toml`), text, { disposable: true });
  return { ...launch, command: [...command, '--policy', directory] };
}

function restrictRule(rule: PolicyRule): PolicyRule {
  const toolNames = [rule.toolName ?? '*'].flat();
  const isGuarded =
    rule.mcpName !== undefined ||
    toolNames.some((name) => GUARDED_TOOLS.includes(name) || /\*|^mcp_|^ShellTool$/.test(name));
  return rule.decision === 'allow' && isGuarded ? { ...rule, decision: 'ask_user' } : rule;
}

function extractPolicyFlags(words: string[]): { command: string[]; policyPaths: string[] } {
  const command: string[] = [];
  const policyPaths: string[] = [];
  for (const [index, word] of words.entries()) {
    if (words[index - 1] === '--policy' || word.startsWith('--policy='))
      policyPaths.push(...word.replace('--policy=', '').split(','));
    else if (word !== '--policy') command.push(word);
  }
  return { command, policyPaths };
}
