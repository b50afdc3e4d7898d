import { Image } from 'lucide-react';
import type { MarkedToken, Token } from 'marked';
import { Fragment, type ReactNode } from 'react';
import { sanitizeHref } from './links.ts';
import { decodeCharacterReferences } from './entities.ts';

export function renderInline(tokens: Token[] = []): ReactNode {
  return tokens.map((token, index) => <Fragment key={index}>{renderToken(token as MarkedToken)}</Fragment>);
}

function renderToken(token: MarkedToken): ReactNode {
  switch (token.type) {
    case 'strong':
      return <strong>{renderInline(token.tokens)}</strong>;
    case 'em':
      return <em>{renderInline(token.tokens)}</em>;
    case 'del':
      return <del>{renderInline(token.tokens)}</del>;
    case 'codespan':
      return <code>{token.text}</code>;
    case 'br':
      return <br />;
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ ';
    case 'link':
      return token.autolink
        ? renderLink(token.href, token.text)
        : renderLink(decodeCharacterReferences(token.href), renderInline(token.tokens));
    case 'image':
      // Render a link instead: loading the image would send its URL, with any data that a model put in it, to another
      // host.
      return renderLink(
        token.href,
        <>
          <Image className="mr-1 inline" />
          {token.text || 'image'}
        </>,
      );
    case 'text':
      return token.tokens ? renderInline(token.tokens) : decodeCharacterReferences(token.text);
    case 'escape':
      return token.text;
    default:
      // Raw HTML is rendered as text.
      return token.raw;
  }
}

function renderLink(url: string, content: ReactNode): ReactNode {
  const href = sanitizeHref(url);
  if (href === null) return <span title={url}>{content}</span>;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {content}
    </a>
  );
}
