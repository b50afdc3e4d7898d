import type { Json } from '../contracts/messages.ts';
import type { ToolSpec } from '../contracts/model.ts';

interface PropertySchema {
  type?: Json;
  minimum?: number;
}

/**
 * Converts arguments whose meaning is unambiguous to the types that `parameters` declares, such as `"3"` for an
 * integer. Omits null, which models send for an argument that they do not set. Other values are left for validation.
 */
export function coerceArguments(input: object, parameters: ToolSpec['parameters']): Record<string, unknown> {
  const properties = (parameters.properties ?? {}) as Record<string, PropertySchema | undefined>;
  const entries = Object.entries(input).map(([key, value]) => [key, coerceValue(value, properties[key] ?? {})]);
  return Object.fromEntries(entries.filter(([, value]) => value !== null));
}

function coerceValue(value: unknown, { type, minimum }: PropertySchema): unknown {
  if (type === 'string') return typeof value === 'number' ? String(value) : value;
  const parsed = typeof value === 'string' && type !== undefined ? parseScalarOrJson(value) : value;
  // For a count or a 1-based index, models send 0 to mean the default.
  return parsed === 0 && minimum === 1 ? null : parsed;
}

function parseScalarOrJson(text: string): unknown {
  const trimmed = text.trim();
  if (trimmed === '') return null;
  try {
    return JSON.parse(/^(?:true|false)$/i.test(trimmed) ? trimmed.toLowerCase() : trimmed);
  } catch {
    return text;
  }
}
