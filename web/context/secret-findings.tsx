import { ShieldAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { escapeSingleLine } from '../../src/contracts/text/escape.ts';
import { formatPlural } from '../../src/contracts/text/format.ts';
import type { WaybillItem } from '../../src/contracts/waybill.ts';
import { readJson } from '../api/client.ts';
import { getApiClient, runMutation } from '../api/query-client.ts';
import { getCurrentRoute } from '../shell/router.ts';
import { Button } from '../ui/button.tsx';
import { openConfirmDialog } from '../ui/confirm-dialog.tsx';
import { showToast } from '../ui/toast.tsx';

/** Shows the findings in `path`, and allows exactly those if the user confirms. */
export async function confirmAllow(path: string): Promise<void> {
  const { thread } = getCurrentRoute();
  const shown = await runMutation((api) => readJson(api.context.findings.$get({ query: { thread, path } })));
  if (!shown) return;
  openConfirmDialog({
    title: 'Send this file to models?',
    detail: `${escapeSingleLine(path)} contains:\n${formatFindings(shown.findings)}\n\nThis allows only these. A new credential withholds the file again.`,
    action: 'Allow',
    danger: true,
    async run() {
      const json = { thread, path, digests: shown.findings.map(({ digest }) => digest) };
      const { findings } = await readJson(getApiClient().context.allow.$post({ json }));
      const remaining = findings.filter(({ allowed }) => !allowed);
      if (remaining.length > 0)
        showToast(
          `${escapeSingleLine(path)} is still withheld: it has ${formatPlural(remaining.length, 'new finding')}.`,
          'warn',
          formatFindings(remaining),
        );
    },
  });
}

/** Marks an item that is sent with allowed findings, and revokes them. */
export function RevokeButton({ item: { id, allowed_findings: findings } }: { item: WaybillItem }): ReactNode {
  if (!findings?.length) return null;
  return (
    <Button
      small
      icon={ShieldAlert}
      label={`Revoke ${formatPlural(findings.length, 'allowed finding')} in ${escapeSingleLine(id)}`}
      title={`Sent with credentials that you allowed:\n${formatFindings(findings)}`}
      className="h-5! text-warn"
      onClick={() =>
        runMutation((api) => api.context.revoke.$post({ json: { thread: getCurrentRoute().thread, path: id } }))
      }
    >
      Revoke
    </Button>
  );
}

function formatFindings(findings: { rule: string; line: number }[]): string {
  return findings.map(({ rule, line }) => `• ${rule} on line ${line}`).join('\n');
}
