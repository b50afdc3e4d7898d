import type { RootContent } from 'hast';
import { common, createLowlight } from 'lowlight';
import { type ReactNode, useMemo } from 'react';
import { EscapedText } from '../ui/escaped-text.tsx';

const highlighter = createLowlight(common);

export default function HighlightedCode({ code, language }: { code: string; language: string }): ReactNode {
  return useMemo(
    () =>
      highlighter.registered(language) ? (
        renderNodes(highlighter.highlight(language, code).children)
      ) : (
        <EscapedText text={code} />
      ),
    [code, language],
  );
}

function renderNodes(nodes: RootContent[]): ReactNode {
  return nodes.map((node, index) => {
    if (node.type === 'text') return <EscapedText key={index} text={node.value} />;
    if (node.type !== 'element') return null;
    return (
      <span key={index} className={[node.properties.className].flat().join(' ')}>
        {renderNodes(node.children)}
      </span>
    );
  });
}
