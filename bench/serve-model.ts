// Runs the fake model server in a separate process, for suites that block the event loop while timing a command. Prints
// its base URL.
import { startFakeModel } from '../test/support/model/server.ts';
import { MARKDOWN_SECTION } from './markdown-sample.ts';

const model = await startFakeModel({
  intercept(request) {
    // Discard recorded requests: nothing reads them here, and 1,000 long requests would exhaust memory.
    model.requests.length = 0;
    const promptEndsWith = (word: string): boolean =>
      request.messages.at(-1)?.role === 'user' && request.text.endsWith(word);
    if (promptEndsWith('search')) return { calls: [{ name: 'search', input: { pattern: 'value_4999\\d\\b' } }] };
    return {
      text: promptEndsWith('essay')
        ? MARKDOWN_SECTION.repeat(100_000 / MARKDOWN_SECTION.length)
        : 'An ordinary reply. '.repeat(20),
    };
  },
});
console.log(model.baseUrl('openai-chat'));
process.stdin.on('end', () => process.exit()).resume();
