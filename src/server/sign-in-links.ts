import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getErrorCode } from '../contracts/errors.ts';
import { LIMITS } from '../contracts/limits.ts';
import { computeDigest } from '../util/digest.ts';

/** The stored record of a sign-in link. Its file is named by the secret's digest; the secret itself is not stored. */
interface SignInGrant {
  port: number;
  project: string;
  expires_at: number;
}

export function generateSecret(): string {
  return randomBytes(32).toString('base64url');
}

/** Creates a single-use sign-in link. Its grant is stored under `home`, so another process can create one too. */
export function createSignInLink(home: string, port: number, project: string, now: number): string {
  const secret = generateSecret();
  mkdirSync(getGrantDirectory(home), { recursive: true, mode: 0o700 });
  removeExpiredGrants(getGrantDirectory(home));
  const grant: SignInGrant = { port, project, expires_at: now + LIMITS.signInLinkTtlMs };
  writeFileSync(getGrantPath(home, secret), JSON.stringify(grant), { mode: 0o600 });
  return `http://127.0.0.1:${port}/sign-in?token=${secret}`;
}

/**
 * Consumes a sign-in link, and returns the id of the project it was created for. Returns null if it is unknown, used or
 * expired.
 */
export function redeemSignInLink(home: string, port: number, secret: string, now: number): string | null {
  try {
    const grant: SignInGrant = JSON.parse(readFileSync(getGrantPath(home, secret), 'utf8'));
    if (grant.port !== port) return null;
    unlinkSync(getGrantPath(home, secret));
    return grant.expires_at > now ? grant.project : null;
  } catch (error) {
    if (getErrorCode(error) === 'ENOENT') return null;
    throw error;
  }
}

function removeExpiredGrants(directory: string): void {
  for (const name of readdirSync(directory)) {
    const modifiedAt = statSync(join(directory, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (modifiedAt < Date.now() - LIMITS.signInLinkTtlMs) rmSync(join(directory, name), { force: true });
  }
}

function getGrantDirectory(home: string): string {
  return join(home, 'workbench', 'links');
}

function getGrantPath(home: string, secret: string): string {
  return join(getGrantDirectory(home), computeDigest(secret).slice('sha256:'.length));
}
