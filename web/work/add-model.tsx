import type { ReactNode } from 'react';
import { useSession } from '../api/queries.ts';
import { CodeBlock } from '../markdown/code-block.tsx';
import { DescriptionItem } from '../ui/badge.tsx';

const EXAMPLE_ROUTE_CONFIG = `default_model = "local/qwen"

[routes.local]
protocol = "openai-chat"
base_url = "http://127.0.0.1:8080/v1"`;

export function AddModel(): ReactNode {
  return (
    <section aria-label="Add a model" className="space-y-3 px-1">
      <div>
        <h2 className="text-base font-semibold">No model is set up yet</h2>
        <p className="text-soft">
          You can already pick files, write a message, and take both to any chat with Copy prompt. To run here, add one:
        </p>
      </div>
      <dl className="grid gap-4 sm:grid-cols-3 text-xs [&_code]:font-mono [&_code]:text-[11px]">
        <DescriptionItem name="With a key">
          Set <code>ANTHROPIC_API_KEY</code>, <code>OPENAI_API_KEY</code>, <code>GEMINI_API_KEY</code> or{' '}
          <code>OPENROUTER_API_KEY</code>, and start <code>waybill ui</code> again.
        </DescriptionItem>
        <DescriptionItem name="With an agent">
          Install <code>codex</code>, <code>gemini</code> or <code>opencode</code>. Waybill drives it with the sign-in
          that it has.
        </DescriptionItem>
        <DescriptionItem name="On this machine">
          Start Ollama with a model pulled, and come back to this tab.
        </DescriptionItem>
      </dl>
      <details className="space-y-2 text-xs">
        <summary className="text-soft hover:text-ink">Any other server</summary>
        <p>
          Add a route to <code className="code">{useSession().data?.config}</code>. This page notices when you save it.
        </p>
        <CodeBlock code={EXAMPLE_ROUTE_CONFIG} language="toml" />
      </details>
    </section>
  );
}
