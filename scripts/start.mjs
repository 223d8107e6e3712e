// `npm start`: sets up, builds, and serves the demo on loopback with the headers that allow threads.

import { serve } from './site/server.mjs';
import { installDependencies } from './toolchain/dependencies.mjs';
import { announce, main, StepError } from './toolchain/shell.mjs';

await main(async () => {
  const port = Number(process.env.PORT || 8080);
  if (!Number.isInteger(port) || port < 0 || port > 65535)
    throw new StepError(`PORT is "${process.env.PORT}", but must be a whole number from 0 to 65535.`);

  installDependencies();
  const { buildPackage } = await import('./package/build.mjs');
  const { buildSite } = await import('./site/build.mjs');
  await buildPackage();
  const site = await buildSite();

  const { url } = await serve(site, { port }).catch((error) => {
    announce(`Port ${port} is not available (${error.code}), so a free one is used`);
    return serve(site);
  });
  console.log(`\n  Demo:       ${url}\n  Benchmark:  ${url}bench.html\n\nPress Ctrl+C to stop.`);
});
