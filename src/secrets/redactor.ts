import type { ToolResult } from '../contracts/messages.ts';
import type { WorkspaceContext } from '../contracts/runner.ts';
import type { Env } from '../contracts/settings.ts';
import type { Digest } from '../contracts/waybill.ts';
import { computeDigest } from '../util/digest.ts';
import { decodeUtf8 } from '../util/utf8.ts';
import { type EnvAssignment, readEnvAssignments } from './env-files.ts';
import {
  createFindings,
  findPatternSpans,
  KNOWN_VALUE_RULE,
  maskSpans,
  type SecretFinding,
  type SecretSpan,
} from './findings.ts';
import { KnownValues } from './known-values.ts';
import { readMcpTokens } from './mcp-tokens.ts';
import { findCredentialSpans } from './scanner.ts';
import { getInheritedSecrets, hasSecretName, isLocation, isPlainWord } from './secret-variables.ts';
import type { WithheldLines } from './withheld-lines.ts';

/** Masks known secret values, and the credentials that the scanner finds, in text for a model or for evidence. */
export class Redactor {
  readonly #values: string[];
  readonly #knownValues: KnownValues;
  /** Assignments whose values may be ordinary text, and are therefore masked only after their names. */
  readonly #assignments: EnvAssignment[];
  /** Set for text that leaves its thread. The withheld files are read on the first call. */
  #loadWithheldLines: (() => Promise<WithheldLines>) | undefined;

  constructor(values: string[] = [], assignments: EnvAssignment[] = []) {
    this.#values = values;
    this.#knownValues = new KnownValues(values);
    this.#assignments = assignments;
  }

  /** Returns a redactor that also masks the secrets of `scope`. Its environment files and MCP tokens are read now. */
  withEnvFileSecrets(scope: WorkspaceContext): Redactor {
    const assignments = readEnvAssignments(scope.workspace);
    const mcpTokens = scope.personalDirectory ? readMcpTokens(scope.personalDirectory) : [];
    return new Redactor(
      [...this.#values, ...scope.inheritedSecrets, ...mcpTokens, ...assignments.flatMap(({ secrets }) => secrets)],
      assignments.filter(
        ({ name, value }) => !isLocation(value) && (hasSecretName(name) || (value.length >= 8 && !isPlainWord(value))),
      ),
    );
  }

  /**
   * Like `withEnvFileSecrets`, for text that leaves its thread: values are masked regardless of the variable name, and
   * so are the lines of `never_send` files.
   */
  withEnvFileValues(scope: WorkspaceContext): Redactor {
    const redactor = this.withEnvFileSecrets(scope);
    const values = redactor.#assignments.flatMap(({ value }) => (isPlainWord(value) ? [] : [value]));
    const result = new Redactor([...redactor.#values, ...values], redactor.#assignments);
    let lines: Promise<WithheldLines> | undefined;
    if (scope.settings.context.never_send.length > 0)
      result.#loadWithheldLines = () =>
        (lines ??= import('./withheld-lines.ts').then(({ WithheldLines }) => new WithheldLines(scope)));
    return result;
  }

  get fingerprint(): string {
    return this.#knownValues.fingerprint;
  }

  /** Finds the known values in the UTF-8 `bytes` of a file. A file is withheld for them, and never altered. */
  findKnownValues(bytes: Uint8Array): SecretFinding[] {
    if (!this.#knownValues.occursIn(bytes)) return [];
    const text = decodeUtf8(bytes);
    return createFindings(text, this.#knownValues.findSpans(text));
  }

  /** Replaces each secret in `rawText` with a placeholder, except for those with one of the `allowedDigests`. */
  async redactText(rawText: string, allowedDigests: Digest[] = []): Promise<string> {
    const text = this.#loadWithheldLines ? (await this.#loadWithheldLines()).maskText(rawText) : rawText;
    const spans = [
      ...(await findCredentialSpans(text)),
      ...this.#knownValues.findSpans(text),
      ...this.#assignments.flatMap((assignment) => findAssignmentSpans(text, assignment)),
    ].filter(
      ({ start, end }) => !allowedDigests.length || !allowedDigests.includes(computeDigest(text.slice(start, end))),
    );
    return maskSpans(text, spans);
  }

  /** A command can read any file, so this also masks the secrets of environment files and the lines of withheld files. */
  async redactCommandOutput(scope: WorkspaceContext, command: string, output: string): Promise<string> {
    if (output.trim() === '') return output;
    const { maskWithheldLines } = await import('./mask-output.ts');
    // This walks the workspace again, so an environment file that the command created is known below.
    const masked = await maskWithheldLines(scope, command, output);
    return this.withEnvFileSecrets(scope).redactText(masked);
  }
}

const workspaceRedactors = new WeakMap<WorkspaceContext, Redactor>();

/** Creates a redactor for the secret values in `env`. `secretNames` are secret whatever their names suggest. */
export function createRedactor(env: Env, secretNames: string[]): Redactor {
  return new Redactor(getInheritedSecrets(env, secretNames));
}

/** Returns the redactor for all the secrets of `scope`. Environment files are read on first use, and after each tool call. */
export function getWorkspaceRedactor(scope: WorkspaceContext): Redactor {
  return workspaceRedactors.getOrInsertComputed(scope, () => new Redactor().withEnvFileSecrets(scope));
}

/** Redacts the result of any tool. Credentials that the user allowed in the files that it quotes are kept. */
export async function redactToolResult(scope: WorkspaceContext, result: ToolResult): Promise<ToolResult> {
  workspaceRedactors.delete(scope);
  // The whole file was screened before it was read, and an edit needs its exact text.
  if (result.read) return result;
  const allowedDigests = (result.quotes ?? []).flatMap(({ path }) =>
    Object.hasOwn(scope.allowed, path) ? scope.allowed[path]! : [],
  );
  return { ...result, text: await getWorkspaceRedactor(scope).redactText(result.text, allowedDigests) };
}

/** Finds `value` after `name`, as a shell, JSON or a program's dump of its environment prints them. */
function findAssignmentSpans(text: string, { name, value }: EnvAssignment): SecretSpan[] {
  if (!text.includes(name)) return [];
  const source = `\\b${RegExp.escape(name)}["']? ?(?:=>?|:) ?["'\`]?(${RegExp.escape(value)})(?!\\w)`;
  return findPatternSpans(text, KNOWN_VALUE_RULE, new RegExp(source, 'dg'));
}
