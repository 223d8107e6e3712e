// `npm run lint`: formatting, clippy on all three builds, the JavaScript linter and the type checker.
import { installDependencies } from './toolchain/dependencies.mjs';
import { cargo } from './toolchain/rust.mjs';
import { announce, main, runTool } from './toolchain/shell.mjs';

await main(async () => {
  installDependencies();
  const { cargoForWasm } = await import('./wasm/build.mjs');
  // The demo is checked against the package's declarations.
  await (await import('./package/build.mjs')).buildPackage();

  announce('Checking the Rust');
  const strict = ['--', '-D', 'warnings'];
  cargo(['fmt', '--check']);
  cargo(['fmt', '--check', '--manifest-path', 'scripts/wasm/bindgen/Cargo.toml']);
  cargo(['clippy', '--locked', '--all-targets', ...strict]);
  cargoForWasm('single', 'clippy', ['--release', '--features', 'switches', ...strict]);
  cargoForWasm('threads', 'clippy', ['--release', ...strict]);
  (await import('./wasm/shrink.mjs')).lintShrinkWasm();

  announce('Checking the JavaScript');
  runTool('biome', ['check', '--error-on-warnings']);
  runTool('tsc', []);
});
