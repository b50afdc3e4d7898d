import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import { memo, type ReactNode, useMemo } from 'react';
import { CodeBlock } from './code-block.tsx';
import { renderInline } from './inline.tsx';

/** Longer text is displayed unparsed, because parsing it would block the page. */
const MAX_PARSED_CHARS = 100_000;
/**
 * The limit for one paragraph, where parsing takes quadratic time. A model stuck in a loop produces such paragraphs.
 */
const MAX_INLINE_CHARS = 4000;

class BoundedLexer extends Lexer {
  override inlineTokens(text: string, tokens: Token[] = []): Token[] {
    if (text.length <= MAX_INLINE_CHARS) return super.inlineTokens(text, tokens);
    tokens.push({ type: 'text', raw: text, text });
    return tokens;
  }
}

/** Renders Markdown as React elements. No string is ever interpreted as HTML. */
export function Markdown({ text }: { text: string }): ReactNode {
  const tokens = useMemo(() => parseMarkdown(text), [text]);
  return <div className="prose">{tokens ? renderBlocks(tokens) : <p className="whitespace-pre-wrap">{text}</p>}</div>;
}

function parseMarkdown(text: string): Token[] | null {
  try {
    return text.length > MAX_PARSED_CHARS ? null : new BoundedLexer({ gfm: true, breaks: true }).lex(text);
  } catch {
    // Deep nesting overflowed the stack.
    return null;
  }
}

function renderBlocks(tokens: Token[]): ReactNode {
  return tokens.map((token, index) => <MemoizedBlock key={index} token={token as MarkedToken} />);
}

/** While a reply streams, only its last block changes. */
const MemoizedBlock = memo(Block, (before, after) => before.token.raw === after.token.raw);

function Block({ token }: { token: MarkedToken }): ReactNode {
  switch (token.type) {
    case 'space':
    case 'def':
      return null;
    case 'paragraph':
      return <p className="whitespace-pre-line">{renderInline(token.tokens)}</p>;
    case 'heading':
      return token.depth <= 2 ? <h3>{renderInline(token.tokens)}</h3> : <h4>{renderInline(token.tokens)}</h4>;
    case 'code':
      return <CodeBlock code={token.text} language={token.lang?.split(/\s/, 1)[0] ?? ''} />;
    case 'blockquote':
      return <blockquote>{renderBlocks(token.tokens)}</blockquote>;
    case 'list': {
      const items = token.items.map((item, index) => <li key={index}>{renderBlocks(item.tokens)}</li>);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case 'table':
      return <Table token={token} />;
    case 'hr':
      return <hr />;
    case 'html':
      return <p className="whitespace-pre-wrap">{token.raw.trimEnd()}</p>;
    default:
      return renderInline([token]);
  }
}

function Table({ token }: { token: Tokens.Table }): ReactNode {
  const renderCells = (row: Tokens.TableCell[], Cell: 'th' | 'td'): ReactNode =>
    row.map((cell, index) => (
      <Cell key={index} style={{ textAlign: cell.align ?? undefined }}>
        {renderInline(cell.tokens)}
      </Cell>
    ));
  return (
    <table>
      <thead>
        <tr>{renderCells(token.header, 'th')}</tr>
      </thead>
      <tbody>
        {token.rows.map((row, index) => (
          <tr key={index}>{renderCells(row, 'td')}</tr>
        ))}
      </tbody>
    </table>
  );
}
