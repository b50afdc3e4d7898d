/** Prefixes `text` to mark it as a note from Waybill. */
export function formatSystemNote(text: string): string {
  return `[Waybill] ${text}`;
}
