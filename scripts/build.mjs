// `npm run build`: the package, into dist/. With `--site`, also the demo, into build/site/.
import { installDependencies } from './lib/dependencies.mjs';
import { main } from './lib/shell.mjs';

await main(async () => {
  installDependencies();
  await (await import('./lib/package.mjs')).buildPackage();
  if (process.argv.includes('--site')) await (await import('./lib/site.mjs')).buildSite();
});
