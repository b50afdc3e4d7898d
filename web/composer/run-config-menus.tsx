import { Bot, Brain, Check, ChevronDown, Cpu, type LucideIcon, Shield } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { type Mode, MODES } from '../../src/contracts/mode.ts';
import { useDefinitions } from '../api/queries.ts';
import type { DraftPreview } from '../context/use-draft-preview.ts';
import { Button } from '../ui/button.tsx';
import { Menu } from '../ui/menu.tsx';
import { runSlashCommand } from './actions.ts';
import { openModelDialog } from './model-dialog.tsx';
import { joinClassNames } from '../lib/class-names.ts';

export const MODE_DESCRIPTIONS: Record<Mode, string> = {
  read: 'Changes nothing',
  ask: 'Asks before edits, and before commands that can write',
  edit: 'Edits freely, and asks before commands that a sandbox does not confine to the workspace',
  auto: 'Edits and runs commands unasked',
};

/** Menus for the next run's agent, model, reasoning effort and mode. */
export function RunConfigMenus({ thread, next }: { thread: string | undefined; next: DraftPreview }): ReactNode {
  const [{ setup }, { effort }] = [next, next.waybill];
  const definitions = useDefinitions(thread).data;
  const current = setup.agent ?? setup.runner ?? 'builtin';
  const createAgentItem = (id: string, detail?: string) => ({
    title: id,
    detail,
    icon: id === current ? Check : undefined,
    run: () => runSlashCommand(`/agent ${id}`),
  });
  return (
    <>
      <Menu
        trigger={<SettingButton icon={Bot} name="Agent" value={current} />}
        groups={[
          (definitions?.runners ?? []).map((id) =>
            createAgentItem(id, id === 'builtin' ? "Waybill's own agent, on any model" : undefined),
          ),
          (definitions?.agents ?? []).flatMap((agent) =>
            'value' in agent ? [createAgentItem(agent.id, agent.value.description)] : [],
          ),
        ]}
      />
      <SettingButton
        icon={Cpu}
        name="Model"
        value={setup.model ?? (setup.runner ? 'its own default' : 'No model')}
        onClick={openModelDialog}
      />
      {effort && effort.levels.length > 0 && (
        <Menu
          trigger={<SettingButton icon={Brain} name="Effort" value={effort.level ?? 'default'} />}
          groups={[
            effort.levels.map((level) => ({
              title: level,
              icon: level === effort.level ? Check : undefined,
              run: () => runSlashCommand(`/effort ${level}`),
            })),
            [{ title: 'The default', run: () => runSlashCommand('/effort default') }],
          ]}
        />
      )}
      <Menu
        trigger={<SettingButton icon={Shield} name="Mode" value={setup.mode} />}
        groups={[
          MODES.map((mode) => ({
            title: mode,
            detail: MODE_DESCRIPTIONS[mode],
            icon: mode === setup.mode ? Check : undefined,
            run: () => runSlashCommand(`/mode ${mode}`),
          })),
        ]}
      />
    </>
  );
}

function SettingButton({
  name,
  value,
  ...rest
}: ComponentProps<'button'> & { icon: LucideIcon; name: string; value: string }): ReactNode {
  return (
    <Button
      {...rest}
      small
      variant="quiet"
      label={`${name}: ${value}`}
      className={joinClassNames('h-8! gap-1! px-1.5!', (name === 'Model' || name === 'Agent') && 'min-w-0 shrink!')}
    >
      <span className="truncate">{value}</span>
      <ChevronDown className="size-3!" />
    </Button>
  );
}
