import { formatCount } from '../contracts/text/format.ts';
import { LIMITS } from '../contracts/limits.ts';
import type { Message } from '../contracts/messages.ts';
import type { RelayMessage } from '../contracts/relay.ts';
import type { Redactor } from '../secrets/redactor.ts';

/**
 * Credentials that users paste into a chat and that the file scanner does not detect. Each pattern ends with the value.
 * An assigned value must contain a digit, which leaves most source code unmasked.
 */
const PASTED_CREDENTIAL_PATTERNS = [
  /\b(Bearer )[\w.~+/=-]{16,}/g,
  /\b()sk-[\w-]{16,}/g,
  /((?:api[_-]?key|secret(?:_key)?|token|password|passwd)["']? ?[=:] ?["']?)(?=[\w+/.~!@#%^&*-]{0,64}\d)[\w+/.~!@#%^&*=-]{8,}/gi,
];

/** Characters reserved for the truncation notice. */
const TRUNCATION_NOTICE_CHARS = 64;

export async function maskCredentials(text: string, redactor: Redactor): Promise<string> {
  return PASTED_CREDENTIAL_PATTERNS.reduce(
    (rest, pattern) => rest.replace(pattern, '$1[masked]'),
    await redactor.redactText(text),
  );
}

/**
 * Converts `message` for the relay, without reasoning. Tool arguments, tool results and injections are replaced by
 * placeholders: they contain file bodies that were intended for that thread's model and may have been withheld since.
 */
export function toRelayMessage(message: Message): RelayMessage {
  const commonFields = { id: String(message.seq), role: message.role };
  switch (message.role) {
    case 'user':
      return { ...commonFields, text: message.text, redacted: false, source: message.source };
    case 'summary':
      return { ...commonFields, text: message.text, redacted: false };
    case 'context':
      return { ...commonFields, text: `[injected ${message.file.path}; its content is left out]`, redacted: true };
    case 'tool': {
      const call = [message.name, message.read?.path, message.failed && 'failed'].filter(Boolean).join(' ');
      return { ...commonFields, text: `[${call}; its output is left out]`, redacted: true };
    }
    case 'assistant': {
      const text = message.parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
      const calls = message.parts.flatMap((part) => (part.type === 'call' ? [`[called ${part.name}]`] : []));
      return { ...commonFields, text: [text, ...calls].filter(Boolean).join('\n'), redacted: calls.length > 0 };
    }
  }
}

/**
 * Returns the newest `messages` that fit in `maxChars`, masked and in chronological order. At least one is returned
 * unless `messages` is empty.
 */
export async function takeNewestWithinLimit(
  messages: RelayMessage[],
  redactor: Redactor,
  maxChars: number,
): Promise<RelayMessage[]> {
  const page: RelayMessage[] = [];
  let remainingChars = maxChars;
  for (const message of messages.toReversed()) {
    // Masks before truncating, because a truncated credential is no longer detected.
    const text = truncateText(
      await maskCredentials(message.text, redactor),
      Math.min(maxChars, LIMITS.relayMessageChars),
    );
    remainingChars -= text.length;
    if (remainingChars < 0) break;
    const source = message.source && { ...message.source, title: await maskTitle(message.source.title, redactor) };
    page.push({ ...message, text, redacted: message.redacted || text !== message.text, source });
  }
  return page.reverse();
}

function truncateText(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const start = text.slice(0, maxChars - TRUNCATION_NOTICE_CHARS).replace(/[\ud800-\udbff]$/, '');
  return `${start}\n[cut: ${formatCount(text.length - start.length)} more characters]`;
}

/**
 * Masks credentials in `title`. A title is truncated from the first message before masking, so its last word may be the
 * prefix of a credential.
 */
export async function maskTitle(title: string, redactor: Redactor): Promise<string> {
  return (await maskCredentials(title, redactor)).replace(/\S+…$/, (word) => (/[\d_=:/-]/.test(word) ? '…' : word));
}
