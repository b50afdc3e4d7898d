import { Copy } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '../ui/button.tsx';
import { copyToClipboard } from '../lib/clipboard.ts';
import { Code } from './code.tsx';

export function CodeBlock({ code, language }: { code: string; language: string }): ReactNode {
  return (
    <div className="group relative rounded-lg border bg-paper">
      <pre tabIndex={0} className="code overflow-x-auto px-3 py-2.5 wrap-normal">
        <Code code={code} language={language} />
      </pre>
      <Button
        small
        icon={Copy}
        label="Copy code"
        className="absolute top-1.5 right-1.5 opacity-0 group-hover:opacity-100 focus-visible:opacity-100"
        onClick={() => copyToClipboard(code, 'Copied.')}
      />
    </div>
  );
}
