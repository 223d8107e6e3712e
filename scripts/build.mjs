// `npm run build`: the package, into dist/. With `--site`, also the demo, into build/site/.
// For trying a change, `--quick` builds for one thread only, and `--scripts` only bundles the JavaScript again.
import { installDependencies } from './toolchain/dependencies.mjs';
import { main } from './toolchain/shell.mjs';

await main(async () => {
  installDependencies();
  const { buildPackage, buildQuickly, buildScripts } = await import('./package/build.mjs');
  if (process.argv.includes('--scripts')) await buildScripts();
  else if (process.argv.includes('--quick')) await buildQuickly();
  else await buildPackage();
  if (process.argv.includes('--site')) await (await import('./site/build.mjs')).buildSite();
});
