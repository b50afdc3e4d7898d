// Type-only imports: importing a schema's value would load the validator in commands that have no file to validate.
import type { InferOutput } from 'valibot';
import type { agentSchema } from './schemas/agent.ts';
import type { configSchema, routeSchema, runnerSchema } from './schemas/config.ts';
import type { projectSchema } from './schemas/project.ts';

/** `.waybill/project.toml`, with defaults filled in. Paths and globs are project-relative, with forward slashes. */
export type ProjectSettings = InferOutput<typeof projectSchema>;
export type TrackedEntry = ProjectSettings['tracked_files'][number];
export type McpServerSettings = ProjectSettings['mcp_servers'][string];

export type RouteSettings = InferOutput<typeof routeSchema>;
export type RouteProtocol = RouteSettings['protocol'];
export type RunnerSettings = InferOutput<typeof runnerSchema>;

/** `config.toml`, with the built-in routes and runners filled in. */
export interface UserSettings extends Omit<InferOutput<typeof configSchema>, 'routes' | 'runners'> {
  routes: Record<string, RouteSettings>;
  runners: Record<string, RunnerSettings>;
}

/** `.waybill/agents/NAME.toml`. */
export interface AgentSettings extends InferOutput<typeof agentSchema> {
  id: string;
}

export type Env = Record<string, string | undefined>;
