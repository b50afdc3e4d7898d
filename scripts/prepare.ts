// npm runs this before it packs, links or installs the checkout. In some of those cases no dependencies are installed
// yet.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './sources.ts';

await (existsSync(join(root, 'node_modules', 'rolldown')) ? import('./build.ts') : import('./setup.ts'));
