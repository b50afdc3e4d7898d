import { toJsonSchema } from '@valibot/to-json-schema';
import { agentSchema } from './agent.ts';
import { configSchema } from './config.ts';
import { evaluationSchema } from './evaluation.ts';
import { pinSetSchema } from './pin-set.ts';
import { projectSchema } from './project.ts';
import { scheduleSchema } from './schedule.ts';
import { workflowSchema } from './workflow.ts';

/** Every settings file format, with the schema that parses it. */
export const SETTINGS_FORMATS = {
  project: { files: '.waybill/project.toml', schema: projectSchema },
  config: { files: '~/.waybill/config.toml', schema: configSchema },
  agent: { files: '.waybill/agents/*.toml', schema: agentSchema },
  workflow: { files: '.waybill/workflows/*.toml', schema: workflowSchema },
  schedule: { files: '.waybill/schedules/*.toml', schema: scheduleSchema },
  evaluation: { files: '.waybill/evaluations/*.toml', schema: evaluationSchema },
  set: { files: '.waybill/sets/*.toml', schema: pinSetSchema },
};

export type SettingsFormatName = keyof typeof SETTINGS_FORMATS;
export const FORMAT_NAMES = Object.keys(SETTINGS_FORMATS) as SettingsFormatName[];

/** Returns the JSON Schema text of the format `name`. It describes the input, before defaults are applied. */
export function formatJsonSchema(name: SettingsFormatName): string {
  const { $schema, ...schema } = toJsonSchema(SETTINGS_FORMATS[name].schema, { typeMode: 'input' });
  return `${JSON.stringify({ $schema, title: `Waybill ${name}`, ...schema }, null, 2)}\n`;
}
