import type { NewSessionResponse, SessionConfigOption } from '@agentclientprotocol/sdk';
import { findClosestMatch } from '../../util/closest-match.ts';
import { createRefusalError } from '../../contracts/errors.ts';
import type { Mode } from '../../contracts/mode.ts';
import type { AcpClient } from './client.ts';
import type { AcpProfile } from './profiles.ts';

/** Gemini CLI lists its models in a field that predates config options. */
export type SessionReply = Partial<NewSessionResponse> & { models?: object };

interface SelectOption {
  current: string;
  available: string[];
  set(value: string): Promise<unknown>;
}

/** A session's mode and model, set only through the methods that the agent advertised. */
export class SessionSettings {
  readonly #profile: AcpProfile;
  readonly #mode: SelectOption | undefined;
  readonly #model: SelectOption | undefined;
  readonly #setListedModel: SelectOption['set'] | undefined;

  constructor(
    client: AcpClient,
    profile: AcpProfile,
    sessionId: string,
    { modes, configOptions, models }: SessionReply,
  ) {
    const findOption = (category: string): SelectOption | undefined => {
      const configOption = configOptions?.find((candidate) => candidate.category === category);
      if (configOption?.type !== 'select') return undefined;
      const set = (value: string) =>
        client.call('session/set_config_option', { sessionId, configId: configOption.id, value });
      return { current: configOption.currentValue, available: getOptionValues(configOption), set };
    };
    this.#profile = profile;
    this.#model = findOption('model');
    this.#mode = modes
      ? {
          current: modes.currentModeId,
          available: modes.availableModes.map(({ id }) => id),
          set: (modeId) => client.call('session/set_mode', { sessionId, modeId }),
        }
      : findOption('mode');
    this.#setListedModel = models && ((modelId) => client.call('session/set_model', { sessionId, modelId }));
  }

  /** Records a mode change that the agent made itself. */
  handleModeChange(mode: string): void {
    if (this.#mode) this.#mode.current = mode;
  }

  async setMode(mode: Mode): Promise<void> {
    const { label, approvalMode } = this.#profile;
    const candidateModes = approvalMode
      ? [approvalMode]
      : mode === 'read'
        ? ['read-only', 'readonly', 'plan']
        : ['default'];
    const agentMode = candidateModes.find((id) => this.#mode?.available.includes(id));
    if (this.#mode && agentMode) {
      if (this.#mode.current !== agentMode) await this.#mode.set(agentMode);
      this.#mode.current = agentMode;
    } else if (approvalMode && mode !== 'auto') {
      const message = `${label} does not offer its mode "${approvalMode}", so it would act without asking.`;
      throw createRefusalError(
        'mode_unsupported',
        message,
        'Configure that mode as described in docs/other-agents.md, or use --mode auto.',
      );
    } else if (mode === 'read') {
      const message = `${label} offers no read-only mode, so writes cannot be prevented.`;
      throw createRefusalError('mode_unsupported', message, 'Use --mode ask, preferably with --worktree.');
    }
  }

  async setModel(model: string): Promise<void> {
    const { label } = this.#profile;
    if (this.#model?.current === model) return;
    if (this.#model?.available.includes(model)) await this.#model.set(model);
    else if (this.#model) {
      const { available } = this.#model;
      const closestMatch = findClosestMatch(model, available);
      const remedy = closestMatch
        ? `Did you mean ${closestMatch}?`
        : `Available models include: ${available.slice(0, 10).join(', ')}`;
      throw createRefusalError('unknown_model', `${label} has no model ${model}.`, remedy);
    } else if (this.#setListedModel) await this.#setListedModel(model);
    else
      throw createRefusalError(
        'unknown_model',
        `${label} does not support model selection.`,
        "Name the model in the runner's command.",
      );
  }
}

function getOptionValues({ options }: SessionConfigOption & { type: 'select' }): string[] {
  return options.flatMap((entry) => ('group' in entry ? entry.options : [entry])).map(({ value }) => value);
}
