import { createOperationError, createRefusalError } from '../../contracts/errors.ts';
import type { UserPart } from '../../contracts/model.ts';
import type { RunHost } from '../../contracts/runner.ts';
import { renderPlacement } from '../../conversation/request/render-placement.ts';
import { FRAMING_GUIDE } from '../../context/compose/render.ts';
import { openSession, type ActiveSession, type RunnerDependencies } from './open-session.ts';
import { buildDeliveryFacts } from './capabilities.ts';
import { formatMessageForModel } from './transcript.ts';
import { AgentTurn } from './turn.ts';

const CONTINUE_PROMPT =
  'Your context was just compacted, and Waybill paused you to hand these files over again. The user did not interrupt. Check what you said or did since the compaction against them, and go on with whatever remains of the request.';

/**
 * More consecutive compactions than this, with no tool call between them, mean that the files alone fill the agent's
 * context window.
 */
const MAX_CONSECUTIVE_COMPACTIONS = 2;

export async function runPrompt(dependencies: RunnerDependencies, host: RunHost): Promise<void> {
  const { label } = dependencies.adapter;
  if (host.run.limits.cost_usd !== undefined) {
    const message = `The cost limit cannot be enforced: ${label} does not report cost during a run.`;
    throw createRefusalError('limit_unsupported', message, 'Use --max-steps or --timeout with this runner.');
  }
  await withTurn(dependencies, host, async (turn, { connection, transcript }) => {
    const prompt = host.conversation.getMessages().findLast((message) => message.role === 'user');
    let text: string | null = prompt ? formatMessageForModel(prompt) : host.run.prompt;
    let context = await prepareContext(dependencies, turn, transcript ? [transcript.text] : []);
    if (transcript && prompt) turn.session.save({ heard: prompt.seq - 1 });
    for (let consecutiveCompactions = 0; ;) {
      const initialToolCallCount = turn.writer.toolCallCount;
      const result = await connection.prompt(turn, { context, text });
      await turn.writer.flush();
      if (result.type === 'done') {
        text = [...turn.unsentSteering.splice(0), ...turn.takeSteering()].join('\n\n');
        if (!text) return;
      } else {
        text = result.resendText;
        consecutiveCompactions = turn.writer.toolCallCount === initialToolCallCount ? consecutiveCompactions + 1 : 1;
        if (consecutiveCompactions > MAX_CONSECUTIVE_COMPACTIONS) {
          const message = `${label} compacts again as soon as it receives the files, so they do not fit in its context window.`;
          throw createOperationError('context_overflow', message, 'Drop some files, or lower --budget.');
        }
      }
      turn.enforceStepLimit();
      turn.throwIfStopped();
      const isIntact = turn.session.state.copies === 'intact';
      context = isIntact
        ? []
        : await prepareContext(dependencies, turn, result.type === 'pause' ? [CONTINUE_PROMPT] : []);
    }
  });
}

export function runCompaction(dependencies: RunnerDependencies, host: RunHost): Promise<void> {
  return withTurn(dependencies, host, async (turn, { connection }) => {
    await connection.compact(turn);
    const message = `${dependencies.adapter.label} compacted its session. The next run hands it the files again.`;
    host.notice({ code: 'agent_compacted', message });
  });
}

async function withTurn(
  dependencies: RunnerDependencies,
  host: RunHost,
  callback: (turn: AgentTurn, activeSession: ActiveSession) => Promise<void>,
): Promise<void> {
  await host.waitForSnapshot();
  const activeSession = await openSession(dependencies, host);
  const origin = {
    protocol: dependencies.adapter.kind,
    model: dependencies.options.model ?? dependencies.options.name,
  };
  const turn = new AgentTurn(host, activeSession.session, activeSession.connection.program, origin);
  try {
    turn.throwIfStopped();
    await callback(turn, activeSession);
  } finally {
    turn.writer.endReply();
    await turn.writer.flush();
  }
}

/**
 * Plans the delivery and renders the context to send. The ledger is stored before the agent receives it, so the session
 * is `unsettled` until the agent accepts the context.
 */
async function prepareContext({ options }: RunnerDependencies, turn: AgentTurn, notes: string[]): Promise<UserPart[]> {
  const { host, session } = turn;
  const hasFramingGuide = session.state.copies === 'intact' && turn.hasDeliveredBodies;
  session.save({ unsettled: true });
  const plan = await host.deliver(buildDeliveryFacts(options, session.state));
  const toTextPart = (text: string): UserPart => ({ type: 'text', text });
  const context = [
    ...(hasFramingGuide || plan.added.length === 0 ? [] : [toTextPart(`${FRAMING_GUIDE}\n`)]),
    ...plan.added.flatMap((placement) => renderPlacement(placement, host.conversation.getBody)),
    ...notes.map(toTextPart),
  ];
  session.save({ copies: 'intact', unsettled: context.length > 0 });
  return context;
}
