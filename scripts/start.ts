// `npm start`: sets everything up, then runs Waybill. With no command it opens the workbench.
import './setup.ts';

const args = process.argv.slice(2);
const [first] = args.filter((arg, index) => arg !== '-C' && args[index - 1] !== '-C');
if (first === undefined || /^--(?:port|no-open)\b/.test(first)) process.argv.splice(2, 0, 'ui');

// npm runs scripts in the package directory, but paths are relative to the directory in which npm was invoked.
process.chdir(process.env.INIT_CWD ?? '.');
await import(new URL('../dist/waybill.js', import.meta.url).href);
