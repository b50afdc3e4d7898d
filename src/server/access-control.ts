import type { Context, MiddlewareHandler } from 'hono';
import { getCookie, setCookie } from 'hono/cookie';
import type { Problem } from '../contracts/errors.ts';
import { computeDigest } from '../util/digest.ts';
import { generateSecret } from './sign-in-links.ts';

const SECURITY_HEADERS = {
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
  'Cache-Control': 'no-store',
};

/** The one API path that needs no page key: it returns no file content, and users open it from the address bar. */
const COOKIE_ONLY_PATH = '/api/project/effective-instructions';

const FORBIDDEN_ORIGIN: Problem = {
  code: 'forbidden',
  message: 'The workbench accepts only same-origin requests to a loopback host.',
};
const SIGNED_OUT: Problem = {
  code: 'signed_out',
  message: 'This browser is not signed in.',
  remedy: 'Run waybill ui in a terminal, and open the link that it prints.',
};

/**
 * Authentication and origin checks for one server. Sessions are stored in memory, as digests, and end with the process.
 */
export class AccessControl {
  /** Maps each cookie's digest to the digest of its page key, or to null if the client is not a browser. */
  readonly #sessions = new Map<string, string | null>();
  readonly #allowedHosts: string[];
  /** Browsers share cookies between the ports of a host, so the name includes the port. */
  readonly #cookieName: string;

  constructor(port: number) {
    this.#allowedHosts = ['127.0.0.1', 'localhost'].map((name) => new URL(`http://${name}:${port}`).host);
    this.#cookieName = `waybill-${port}`;
  }

  /**
   * Middleware for every request: sets the security headers and checks Host and Origin. Any other host name that
   * resolves to loopback is rejected.
   */
  readonly checkOrigin: MiddlewareHandler = async (c, next) => {
    for (const [name, value] of Object.entries(SECURITY_HEADERS)) c.header(name, value);
    const host = c.req.header('host')?.toLowerCase() ?? '';
    const origin = c.req.header('origin') ?? `http://${host}`;
    if (!this.#allowedHosts.includes(host) || origin !== `http://${host}`)
      return c.json({ error: FORBIDDEN_ORIGIN }, 403);
    return next();
  };

  /**
   * Middleware for the API. A page on another port counts as same-site, so its GET carries the cookie and no Origin
   * header.
   */
  readonly requireSession: MiddlewareHandler = async (c, next) => {
    const site = c.req.header('sec-fetch-site') ?? 'none';
    if (site !== 'same-origin' && site !== 'none') return c.json({ error: FORBIDDEN_ORIGIN }, 403);
    const keyDigest = this.#sessions.get(this.#getCookieDigest(c));
    const isAuthenticated = keyDigest === null || keyDigest === computeDigest(c.req.query('key') ?? '');
    return isAuthenticated || (keyDigest && c.req.path === COOKIE_ONLY_PATH)
      ? next()
      : c.json({ error: SIGNED_OUT }, 401);
  };

  isSignedIn(c: Context): boolean {
    return this.#sessions.has(this.#getCookieDigest(c));
  }

  /**
   * Creates a session and sets its cookie. A browser also sends that cookie to every other server on this host, so it
   * gets a page key too, and the API requires both. Returns the page key, or null if the client is not a browser.
   */
  signIn(c: Context): string | null {
    const secret = generateSecret();
    const key = c.req.header('sec-fetch-dest') === 'document' ? generateSecret() : null;
    this.#sessions.set(computeDigest(secret), key && computeDigest(key));
    setCookie(c, this.#cookieName, secret, { httpOnly: true, sameSite: 'Strict', path: '/' });
    return key;
  }

  #getCookieDigest(c: Context): string {
    return computeDigest(getCookie(c, this.#cookieName) ?? '');
  }
}
