import { lazy, type ReactNode, Suspense } from 'react';
import { EscapedText } from '../ui/escaped-text.tsx';

const HighlightedCode = lazy(() => import('./highlighted-code.tsx'));

/** Longer code is not highlighted, to keep scrolling smooth. */
const MAX_HIGHLIGHTED_CHARS = 12_000;

/** Code that is highlighted once the highlighter has loaded. `language` is a name or a file extension. */
export function Code({ code, language }: { code: string; language: string }): ReactNode {
  const plain = <EscapedText text={code} />;
  if (language === '' || code.length > MAX_HIGHLIGHTED_CHARS) return plain;
  return (
    <Suspense fallback={plain}>
      <HighlightedCode code={code} language={language} />
    </Suspense>
  );
}
