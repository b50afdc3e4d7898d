const PLACEHOLDER = /\{\{\s*((?:input|step)s?)\.([^{}\s]*)\s*\}\}/g;

export interface Placeholder {
  /** `inputs` or `steps`, or the misspelling `input` or `step`. */
  group: string;
  name: string;
}

export function findPlaceholders(template: string): Placeholder[] {
  return [...template.matchAll(PLACEHOLDER)].map(([, group = '', name = '']) => ({ group, name }));
}

/** Replaces the placeholders in a single pass, so that placeholders inside a value are not expanded. */
export function renderTemplate(template: string, getValue: (placeholder: Placeholder) => string): string {
  return template.replace(PLACEHOLDER, (_, group: string, name: string) => getValue({ group, name }));
}
