import { formatAdmittedRun, formatPreview } from '../../../app/format/waybill.ts';
import { loadAdmittedContext, getPayloadContent, requireRun, previewDraft } from '../../../app/context/preview.ts';
import { getStrictBlockers } from '../../../app/admission/strict.ts';
import { createUsageError, EXIT_CODES } from '../../../contracts/errors.ts';
import type { ShownContext } from '../../../app/context/content.ts';
import { decodeUtf8 } from '../../../util/utf8.ts';
import type { Cli } from '../../cli.ts';
import type { RunOptions } from '../../definitions/shared.ts';
import { buildDraft } from '../../draft.ts';
import { printContent, withProgress } from '../../output.ts';

interface ContextOptions extends RunOptions {
  draft?: string;
  last?: boolean;
  run?: string;
  request?: string;
  all?: boolean;
  show?: string | true;
  patch?: boolean;
}

export async function handleContext(cli: Cli, options: ContextOptions): Promise<void> {
  if (options.patch && typeof options.show !== 'string')
    throw createUsageError('bad_usage', '--patch requires --show PATH.');
  const { composed, describe } = await (options.last || options.run !== undefined || options.request !== undefined
    ? loadRunContext(cli, options)
    : previewNextContext(cli, options));
  const { waybill } = composed;
  const [blocker] = options.strict ? [...waybill.blockers, ...getStrictBlockers(waybill)] : [];
  if (blocker) cli.exitCode = EXIT_CODES.refused;
  const data = blocker ? { ...waybill, error: blocker } : waybill;
  if (options.show === undefined) return cli.printResult(data, describe);

  const content = await getPayloadContent(
    composed,
    cli.location,
    options.show === true ? undefined : options.show,
    options,
  );
  if (cli.json) cli.printResult({ ...data, content: decodeUtf8(content) }, []);
  else printContent(content);
}

type ContextResult = { composed: ShownContext; describe(): string[] };

async function loadRunContext({ app, location }: Cli, options: ContextOptions): Promise<ContextResult> {
  const run = requireRun(app, location, options.thread, options.run);
  const composed = await loadAdmittedContext(app, run, options.request);
  return { composed, describe: () => formatAdmittedRun(run, composed.waybill, options) };
}

async function previewNextContext(cli: Cli, options: ContextOptions): Promise<ContextResult> {
  const draft = { ...buildDraft(cli, options), prompt: options.draft ?? '' };
  const composed = await withProgress('Composing', (onProgress) =>
    previewDraft(cli.app, cli.location, draft, { onProgress }),
  );
  return { composed, describe: () => formatPreview(composed, options) };
}
