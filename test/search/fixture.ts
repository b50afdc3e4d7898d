export const SHOP_FILES = {
  'src/billing/invoice.ts': `/** An invoice. */\nexport class Invoice {\n  addLine(): string {\n${"    log('BODY-OF-ADD-LINE');\n".repeat(200)}  }\n\n  computeTotal(): string {\n    return 'BODY-OF-TOTAL';\n  }\n}\n`,
  'src/auth/session.ts': "export function expireSession() {\n  return 'BODY-OF-SESSION';\n}\n",
  'README.md': '# Shop\n',
};

export const TASK = 'computeTotal of an invoice is wrong';

/** More files than an index update may analyse while a run waits for its map. */
export const MANY_FILES = Object.fromEntries(
  Array.from({ length: 250 }, (_, index) => [`lib/part${index}.ts`, `export const part${index} = 1;\n`]),
);
