import { indentLines } from '../../../app/format/table.ts';
import { listAvailableModels, selectDefaultModel } from '../../../app/project/models.ts';
import type { Cli } from '../../cli.ts';

export async function handleModelList(cli: Cli): Promise<void> {
  const available = await listAvailableModels(cli.app);
  const formatModel = (model: string): string => (model === available.default_model ? `${model} (default)` : model);
  cli.printResult(available, [
    ...available.routes.flatMap(({ name, protocol, models, problem }) => [
      `${name} (${protocol})`,
      ...indentLines(problem ? [problem] : models.map(formatModel)),
    ]),
    ...available.runners.map((name) => `${name} is installed. Use it with: --agent ${name}`),
  ]);
}

export async function handleModelUse(cli: Cli, name: string): Promise<void> {
  await selectDefaultModel(cli.app, name);
  cli.printResult({ default_model: name }, [`New threads will use ${name}.`]);
}
