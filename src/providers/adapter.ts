import type { Effort } from '../contracts/effort.ts';
import type { ModelInfo, ModelReply, ModelRequest, ProviderCallContext } from '../contracts/model.ts';
import type { ReplyBuilder } from './reply-builder.ts';
import type { BillingProvider } from './model-info/listing.ts';
import type { Endpoint } from './route.ts';
import type { HttpTransport } from './transport/http-transport.ts';

/** A model at an endpoint, with its metadata. */
export interface ModelTarget {
  endpoint: Endpoint;
  model: string;
  modelInfo: ModelInfo;
  /** The billing provider in the price data, if any. */
  billingProvider: BillingProvider | undefined;
  /** Whether the server silently truncates a request that exceeds its context window. */
  truncates: boolean;
}

/** The ways in which a server deviates from its protocol. */
export interface Quirks {
  /** DeepSeek and Kimi require `reasoning_content` even on a message that has no reasoning. */
  needsReasoning?: true;
  /** Mistral has rejected `stream_options`, and reports usage without it. */
  noStreamOptions?: true;
  /** OpenAI generates reasoning summaries only for verified organisations. */
  noReasoningSummary?: true;
  /** Some gateways reject `context_management`. */
  noClearing?: true;
  noEffort?: true;
  /** The highest output limit that the server accepted. */
  outputLimit?: number;
}

/** One request, with its history normalized for the target. */
export interface ProviderRequest extends ModelTarget {
  request: ModelRequest;
  call: ProviderCallContext;
  /** Disables tool calls even if that invalidates the cached prefix. */
  forbidTools: boolean;
  quirks: Quirks;
}

/** Returns the reasoning effort to send, or null. */
export function getRequestEffort({ modelInfo, quirks }: ProviderRequest): Effort | null {
  return quirks.noEffort ? null : modelInfo.effort;
}

export interface ProviderAdapter {
  /**
   * Makes one attempt and writes the reply to `builder`. Resolves to undefined if the stream ends without a stop
   * reason.
   */
  streamReply(
    providerRequest: ProviderRequest,
    transport: HttpTransport,
    builder: ReplyBuilder,
  ): Promise<ModelReply['stop'] | undefined>;
  /** Renews the request's cached prefix without generating output, and writes the usage to `builder`. */
  refreshCache?(providerRequest: ProviderRequest, transport: HttpTransport, builder: ReplyBuilder): Promise<void>;
  listModels(transport: HttpTransport): Promise<string[]>;
}
