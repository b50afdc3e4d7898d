import { ScrollText, Sparkles } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatBytes } from '../../src/contracts/text/format.ts';
import { useDefinitions, useInstructions } from '../api/queries.ts';
import { runSlashCommand } from '../composer/actions.ts';
import { updateDraft } from '../composer/draft.ts';
import { navigate, useRoute } from '../shell/router.ts';
import { Button } from '../ui/button.tsx';
import { EmptyState, QueryView } from '../ui/states.tsx';
import { DefinitionCard, CardGrid } from './definition-card.tsx';

export function AgentCards(): ReactNode {
  const renderNewThreadButton = (id: string): ReactNode => (
    <Button small onClick={() => (navigate({ screen: 'work' }), runSlashCommand(`/agent ${id}`))}>
      New thread
    </Button>
  );
  return (
    <QueryView query={useDefinitions(useRoute().thread)}>
      {({ agents, runners }) => (
        <>
          <CardGrid>
            {agents.map((agent) => {
              if ('problem' in agent)
                return <DefinitionCard key={agent.path} name={agent.id} path={agent.path} problem={agent.problem} />;
              const { description, runner, model, mode, tier, history } = agent.value;
              const tags = [runner, model, mode && `mode ${mode}`, tier, history === 'none' && 'no history'];
              return (
                <DefinitionCard
                  key={agent.path}
                  name={agent.id}
                  path={agent.path}
                  description={description}
                  tags={tags}
                >
                  {renderNewThreadButton(agent.id)}
                </DefinitionCard>
              );
            })}
            {runners.map((id) => (
              <DefinitionCard
                key={id}
                name={id}
                description={
                  id === 'builtin'
                    ? 'Waybill’s own agent, on any model that you have a route to.'
                    : 'Installed on this machine. It keeps its own sign-in and tools.'
                }
              >
                {renderNewThreadButton(id)}
              </DefinitionCard>
            ))}
          </CardGrid>
          <p className="px-4 text-xs text-soft">
            An agent is a preset in <code className="code">.waybill/agents/NAME.toml</code>: runner, model,
            instructions, mode, tier, pins and skills.
          </p>
        </>
      )}
    </QueryView>
  );
}

export function SkillCards(): ReactNode {
  const { thread } = useRoute();
  const addSkillToDraft = (id: string): void => {
    updateDraft(({ skills }) => ({ skills: [...new Set([...skills, id])] }));
    navigate({ screen: 'work', thread });
  };
  return (
    <QueryView query={useDefinitions(thread)}>
      {({ skills: { skills, problems } }) =>
        skills.length + problems.length === 0 ? (
          <EmptyState icon={Sparkles} title="No skills">
            A skill is a directory with a SKILL.md, in .waybill/skills, .agents/skills or .claude/skills.
          </EmptyState>
        ) : (
          <CardGrid>
            {skills.map(({ id, path, description }) => (
              <DefinitionCard key={path} name={id} path={path} description={description}>
                <Button small onClick={() => addSkillToDraft(id)}>
                  Add to draft
                </Button>
              </DefinitionCard>
            ))}
            {problems.map((problem) => (
              <DefinitionCard key={problem.path} name="Not loaded" path={problem.path} problem={problem} />
            ))}
          </CardGrid>
        )
      }
    </QueryView>
  );
}

export function RuleCards(): ReactNode {
  return (
    <QueryView query={useInstructions(useRoute().thread)}>
      {({ files, agents }) =>
        files.length === 0 ? (
          <EmptyState icon={ScrollText} title="No rules">
            Write the project’s conventions in AGENTS.md, or in .waybill/rules.
          </EmptyState>
        ) : (
          <CardGrid>
            {files.map(({ path, bytes, loads }) => {
              const readers = agents.filter(({ agent }) => loads[agent]?.status === 'included').map(({ name }) => name);
              const description = `${bytes === null ? 'Missing' : formatBytes(bytes)}. ${readers.length > 0 ? 'Loaded whole at the start by:' : 'No agent surely loads it whole at the start.'}`;
              return (
                <DefinitionCard
                  key={path}
                  name={path.split('/').at(-1) ?? path}
                  path={path}
                  description={description}
                  tags={readers}
                />
              );
            })}
          </CardGrid>
        )
      }
    </QueryView>
  );
}
