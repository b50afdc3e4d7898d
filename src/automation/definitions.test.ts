import { expect, test } from 'vitest';
import { createTestDirectory } from '../../test/support/repo.ts';
import { type DefinitionKind, listDefinitions } from '../config/definitions.ts';
import { EVALUATIONS, SCHEDULES, WORKFLOWS } from './definitions.ts';

const buildStep = (id: string, extraToml = 'prompt = "Hi"', type = 'agent') =>
  `[[steps]]\nid = "${id}"\ntype = "${type}"\n${extraToml}\n`;
const buildDependentStep = (id: string, dependency: string) =>
  buildStep(id, `prompt = "Hi"\nneeds = ["${dependency}"]`);
const buildSchedule = (cron: string, timezone = 'UTC') =>
  `cron = "${cron}"\ntimezone = "${timezone}"\nstart = { type = "workflow", name = "w" }`;

test.each<[DefinitionKind<any>, string, string]>([
  [WORKFLOWS, buildStep('a') + buildStep('a'), ':6: steps[1].id duplicates the id a'],
  [
    WORKFLOWS,
    buildDependentStep('a', 'c') + buildDependentStep('b', 'a') + buildDependentStep('c', 'b'),
    ':5: steps[0].needs makes a cycle: a needs c needs b needs a',
  ],
  [
    WORKFLOWS,
    buildStep('plan') + buildDependentStep('b', 'paln'),
    'refers to the step paln, which does not exist. Did you mean "plan"?',
  ],
  [
    WORKFLOWS,
    buildStep('a') + buildStep('b', 'prompt = "{{steps.a}}"'),
    'steps[1].prompt uses the step a, which is not one of its dependencies',
  ],
  [WORKFLOWS, buildStep('a', 'prompt = "{{steps.a.output}}"'), 'Did you mean "a"?'],
  [WORKFLOWS, buildStep('a', 'prompt = "{{ inputs.x }}"'), 'refers to the input x'],
  [WORKFLOWS, `inputs.x = {}\n${buildStep('a', 'prompt = "{{x}}"')}`, ':1: inputs.x is never used'],
  [WORKFLOWS, buildStep('a', 'command = "echo {{inputs.x}}"', 'verify'), 'steps[0].command contains a placeholder'],
  [
    WORKFLOWS,
    buildStep('a', 'prompt = "Hi"\nwhen = "failure"'),
    'steps[0].when is "failure", but the step has no dependencies',
  ],
  [WORKFLOWS, buildStep('a', 'promt = "Hi"'), 'steps[0].promt is not a known key; the nearest is prompt'],
  [WORKFLOWS, buildStep('a', 'prompt = "Hi"', 'agnet'), ':3: steps[0].type must be "agent", "approval" or "verify"'],
  [WORKFLOWS, buildStep('a', 'prompt = "Hi"\ncommand = "ls"'), ':5: steps[0].command is not a key of the type "agent"'],
  [WORKFLOWS, '[[steps]]\nid = "a"\nprompt = "Hi"', 'steps[0].type is missing'],
  [
    WORKFLOWS,
    Array.from({ length: 65 }, (_, index) => buildStep(`s${index}`)).join(''),
    'steps must contain at most 64 steps',
  ],
  [SCHEDULES, buildSchedule('* * * * * *'), ':1: cron must be five fields'],
  [SCHEDULES, buildSchedule('0 25 * * *'), ':1: cron cannot be read (Invalid value for hour: 25)'],
  [SCHEDULES, buildSchedule('0 0 30 2 *'), 'cron matches no valid date'],
  [SCHEDULES, buildSchedule('0 0 * * *', 'Berlin'), ':2: timezone is not a time zone'],
  [EVALUATIONS, '[[cases]]\nid = "a"\nprompt = "Hi"\nreply = {}', 'cases[0] has no checks'],
  [EVALUATIONS, '[[cases]]\nid = "a"\nreply.contains = ["x"]', 'cases[0].prompt is missing'],
  [
    EVALUATIONS,
    '[[cases]]\nid = "a"\nprompt = "Hi"\nreply.matches = ["("]',
    ':4: cases[0].reply.matches[0] is not a JavaScript regular',
  ],
])('reports the file, key and cause of an invalid definition (%#)', async (kind, text, cause) => {
  const { root } = createTestDirectory({ [`.waybill/${kind.directory}/bad.toml`]: text });
  const [definition] = await listDefinitions(root, kind);
  const { message, remedy } = (definition as any).problem;
  expect(message).toContain(`${kind.directory}/bad.toml:`);
  expect(`${message} ${remedy}`).toContain(cause);
});

test('parses the same prompts and commands from a file with a BOM and CRLF line endings', async () => {
  const text =
    buildStep('a', 'prompt = """\nOne\nTwo"""') + buildStep('b', 'command = """\nnpm ci\nnpm test"""', 'verify');
  const { root } = createTestDirectory({ '.waybill/workflows/w.toml': `\uFEFF${text.replaceAll('\n', '\r\n')}` });
  expect(await listDefinitions(root, WORKFLOWS)).toMatchObject([
    { value: { steps: [{ prompt: 'One\nTwo' }, { command: 'npm ci\nnpm test' }] } },
  ]);
});
