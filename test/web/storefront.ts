// A small project with a rounding bug, for the tests that go through every screen.
import { cpSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { createTestApp } from '../support/app.ts';
import { MODELS } from '../support/model/provider-fixture.ts';

export const BUGGY_LINE = '  return lines.reduce((sum, line) => sum + Math.round(line.cents * rate), 0);';
export const FIXED_LINES =
  '  const net = lines.reduce((sum, line) => sum + line.cents, 0);\n  return Math.round(net * rate);';

const generateModule = (name: string, functionCount: number) =>
  Array.from(
    { length: functionCount },
    (_, index) =>
      `export function ${name}${index}(id: string) {\n  return database.find('${name}', id, ${index});\n}\n`,
  ).join('\n');

export async function createStorefrontApp() {
  const testApp = await createTestApp({
    modelName: MODELS.anthropic,
    route: `context_tokens = 200000\nprices.${MODELS.anthropic} = { input = 3, output = 15, cache_read = 0.3, cache_write = 3.75 }`,
    files: {
      'AGENTS.md': 'Amounts are integer cents. Round once, on the total.\n',
      'CLAUDE.md': 'Run the tests before you finish.\n',
      'docs/invoicing.md': `# Invoicing\n\n${'An invoice rounds its tax once, on the net total of its lines.\n'.repeat(160)}`,
      'src/cart/tax.ts': `import type { Line } from './cart.ts';\n\n/** VAT in cents. */\nexport function computeInvoiceTax(lines: Line[], rate: number): number {\n${BUGGY_LINE}\n}\n`,
      'src/cart/cart.ts': generateModule('cart', 12),
      'src/cart/discounts.ts': generateModule('discount', 30),
      'src/checkout/payment.ts': generateModule('payment', 18),
      'src/orders/refunds.ts': generateModule('refund', 24),
    },
  });
  const examples = fileURLToPath(new URL('../../examples/.waybill', import.meta.url));
  cpSync(examples, testApp.repo.path('.waybill'), { recursive: true });
  testApp.repo.write({ '.waybill/project.toml': 'tracked_files = ["src/**/*.ts"]\n' });
  testApp.repo.commit();
  return testApp;
}
