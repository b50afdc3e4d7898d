// The features of a file that do not depend on the query's terms.
import type { FileRole } from '../../analysis/file-role.ts';
import { isDirectoryModule } from '../../analysis/module-path.ts';
import type { RankingContext, Signal } from '../signal.ts';

const INTERFACE_EXTENSION = /\.(?:h|hh|hpp|d\.ts|pyi|mli|rbs)$/;

export type PriorSignalName =
  | `${Exclude<FileRole, 'source'>}Role`
  | 'requestedRole'
  | 'size'
  | 'noDeclarations'
  | 'depth'
  | 'directoryModule'
  | 'interfaceFile';

export function computePriorSignals({ reader, query, candidates }: RankingContext): Record<PriorSignalName, Signal> {
  const createSignal = (getValue: (document: number, path: string) => number | boolean): Signal => ({
    values: candidates.map((document) => Number(getValue(document, reader.paths[document]!))),
  });
  // A role is not penalized if the query asks for it.
  const createRoleSignal = (role: FileRole): Signal =>
    createSignal((document) => reader.getRole(document) === role && !query.requestedRoles.has(role));
  const implementations = new Set(
    candidates
      .map((document) => reader.paths[document]!)
      .filter((path) => !INTERFACE_EXTENSION.test(path))
      .map((path) => path.replace(/\.\w+$/, '')),
  );
  return {
    testRole: createRoleSignal('test'),
    documentationRole: createRoleSignal('documentation'),
    exampleRole: createRoleSignal('example'),
    dataRole: createRoleSignal('data'),
    vendoredRole: createRoleSignal('vendored'),
    requestedRole: createSignal((document) => query.requestedRoles.has(reader.getRole(document))),
    size: createSignal((document) => Math.log1p(reader.wordCounts[document]!) / 8),
    noDeclarations: createSignal((document) => reader.declarationCounts[document] === 0),
    depth: createSignal((_, path) => Math.log(path.split('/').length)),
    directoryModule: createSignal((_, path) => isDirectoryModule(path)),
    interfaceFile: createSignal(
      (_, path) => INTERFACE_EXTENSION.test(path) && implementations.has(path.replace(INTERFACE_EXTENSION, '')),
    ),
  };
}
