import type { AgentSettings } from '../contracts/settings.ts';
import {
  listDefinitionIds,
  listDefinitions,
  loadDefinition,
  type Definition,
  type DefinitionKind,
} from './definitions.ts';

const AGENT_DEFINITION_KIND: DefinitionKind<Omit<AgentSettings, 'id'>> = {
  directory: 'agents',
  loadSchema: async () => (await import('../contracts/schemas/agent.ts')).agentSchema,
};

/** Loads the agent `id`. Returns null if the project does not define it. */
export async function loadAgent(origin: string, id: string): Promise<AgentSettings | null> {
  return (await loadDefinition(origin, AGENT_DEFINITION_KIND, id))?.value ?? null;
}

export function hasAgent(origin: string, id: string): boolean {
  return listDefinitionIds(origin, AGENT_DEFINITION_KIND.directory).includes(id);
}

export function listAgents(origin: string): Promise<Definition<AgentSettings>[]> {
  return listDefinitions(origin, AGENT_DEFINITION_KIND);
}
