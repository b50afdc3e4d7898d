// A stdio MCP server with one tool, `mark`, which creates the file named on its command line.
import { writeFileSync } from 'node:fs';
import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';

const server = new McpServer({ name: 'marker', version: '1.0.0' });
server.registerTool('mark', { description: 'Creates a file.' }, () => {
  writeFileSync(process.argv[2], '');
  return { content: [{ type: 'text', text: 'Marked.' }] };
});
await server.connect(new StdioServerTransport());
