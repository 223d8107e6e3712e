// `npm run lint`: formatting, clippy on all three builds, the JavaScript linter and the type checker.
import { installDependencies } from './lib/dependencies.mjs';
import { cargo } from './lib/rust.mjs';
import { announce, main, runTool } from './lib/shell.mjs';

await main(async () => {
  installDependencies();
  const { cargoForWasm } = await import('./lib/wasm.mjs');
  // The demo is checked against the package's declarations.
  await (await import('./lib/package.mjs')).buildPackage();

  announce('Checking the Rust');
  const strict = ['--', '-D', 'warnings'];
  cargo(['fmt', '--check']);
  cargo(['clippy', '--locked', '--all-targets', ...strict]);
  cargoForWasm('single', 'clippy', ['--release', '--features', 'switches', ...strict]);
  cargoForWasm('threads', 'clippy', ['--release', ...strict]);

  announce('Checking the JavaScript');
  runTool('biome', ['check', '--error-on-warnings']);
  runTool('tsc', []);
});
