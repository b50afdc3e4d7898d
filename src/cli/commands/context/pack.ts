import { formatOmissionLine, formatWaybillSummary } from '../../../app/format/waybill.ts';
import { packContext } from '../../../app/context/pack.ts';
import { getStrictBlockers } from '../../../app/admission/strict.ts';
import { type AtomicFile, openAtomic } from '../../../util/atomic-write.ts';
import { createOperationError, getErrorMessage, WaybillError } from '../../../contracts/errors.ts';
import type { Tier } from '../../../contracts/selection.ts';
import { decodeUtf8 } from '../../../util/utf8.ts';
import type { Cli } from '../../cli.ts';
import { printContent, printToStderr, withProgress } from '../../output.ts';
import { resolveOutputPath } from '../../output-file.ts';
import { withStopSignal } from '../../stop-signal.ts';

interface PackOptions {
  view?: Tier;
  output?: string;
  force?: boolean;
  copy?: boolean;
  set?: string[];
  fit?: boolean;
  budget?: number;
  strict?: boolean;
}

export async function handlePack(cli: Cli, selectors: string[], options: PackOptions): Promise<void> {
  const { view, budget, copy, strict, set: sets, fit } = options;
  const output = options.output && resolveOutputPath(cli, options.output, 'pack', options.force);
  // Buffer the output until every file is read: the pack may still be refused, and the shell may be redirecting it to a
  // selected file.
  const chunks: Uint8Array[] = [];
  let file: AtomicFile | undefined;
  const write = (bytes: Uint8Array): void => {
    if (copy || !output) chunks.push(Buffer.from(bytes));
    if (output) wrapWriteError(output, () => (file ??= openAtomic(output, { disposable: true })).write(bytes));
  };

  try {
    const waybill = await withStopSignal((signal) =>
      withProgress('Packing', (onProgress) =>
        packContext(cli.app, cli.location, { selectors, sets, view, fit, budget, output, signal, onProgress }, write),
      ),
    );
    printToStderr(waybill.items.filter((item) => item.omission).map(formatOmissionLine));
    if (fit) printToStderr(waybill.remarks);
    const [blocker] = [...waybill.blockers, ...(strict ? getStrictBlockers(waybill) : [])];
    if (blocker) {
      cli.failureFields = waybill;
      throw new WaybillError('refused', blocker);
    }

    if (output) wrapWriteError(output, () => file!.commit());
    if (copy) await (await import('../../clipboard.ts')).copyToClipboard(Buffer.concat(chunks));
    if (output || copy)
      cli.printResult(waybill, [`${output ? `Wrote ${options.output}` : 'Copied'}: ${formatWaybillSummary(waybill)}`]);
    else if (cli.json) cli.printResult({ ...waybill, content: decodeUtf8(Buffer.concat(chunks)) }, []);
    else chunks.forEach(printContent);
  } finally {
    file?.close();
  }
}

function wrapWriteError(path: string, operation: () => void): void {
  try {
    operation();
  } catch (error) {
    throw createOperationError(
      'unwritable',
      `Cannot write ${path}: ${getErrorMessage(error)}.`,
      'Name another output file.',
    );
  }
}
