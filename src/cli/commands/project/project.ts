import { indentLines, formatTable } from '../../../app/format/table.ts';
import { assertNotInsideRun } from '../../../app/run-guard.ts';
import { listProjects } from '../../../app/project/location.ts';
import { setTrustedDigests, listTrustEntries } from '../../../app/project/trust.ts';
import { createRefusalError } from '../../../contracts/errors.ts';
import { promptForConfirmation } from '../../prompt.ts';
import type { Cli } from '../../cli.ts';
import { printToStderr } from '../../output.ts';

export function handleProjectList(cli: Cli): void {
  const current = cli.location.project;
  const projects = listProjects(cli.app);
  cli.printResult(
    { projects },
    formatTable(projects.map(({ id, name, root }) => [id === current.id ? '*' : '', id, name, root])),
  );
}

export async function handleTrust(cli: Cli, options: { yes?: boolean; revoke?: boolean }): Promise<void> {
  const { app, location } = cli;
  assertNotInsideRun(cli.env, 'Trusting a project');
  if (options.revoke) {
    setTrustedDigests(app, location, []);
    return cli.printResult({ trusted: [] }, ['Nothing in this project is trusted now.']);
  }
  const entries = await listTrustEntries(app, location);
  const lines = indentLines(
    formatTable(
      entries.flatMap(({ what, detail, trusted, previous_detail: previous }) =>
        previous === undefined
          ? [[trusted ? 'trusted' : 'new', what, detail]]
          : [['changed', what, detail], ...(previous === detail ? [] : [['', 'before', previous]])],
      ),
    ),
  );
  if (entries.some((entry) => !entry.trusted) && !options.yes) {
    printToStderr(['This project asks for:', ...lines]);
    if (!cli.isInteractive)
      throw createRefusalError(
        'no_terminal',
        'Confirming trust requires a terminal.',
        'If you have read the list, run: waybill trust --yes',
      );
    if (!(await promptForConfirmation('Trust all of these?')))
      throw createRefusalError('not_trusted', 'Nothing new was trusted.');
  }
  setTrustedDigests(
    app,
    location,
    entries.map((entry) => entry.digest),
    entries,
  );
  const trusted = entries.map(({ what, detail, digest }) => ({ what, detail, digest }));
  const summary = [
    'Trusted, until one of them changes:',
    ...indentLines(formatTable(trusted.map(({ what, detail }) => [what, detail]))),
  ];
  cli.printResult({ trusted }, trusted.length > 0 ? summary : ['This project asks for nothing that needs trust.']);
}
