// Compiles src/area/standalone.rs, the wasm inside `wasm-pooling/shrink`. It has no dependencies, so rustc alone does it.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { rustTool, WASM_TARGET } from '../toolchain/rust.mjs';
import { announce, root, runTool } from '../toolchain/shell.mjs';
import { codeFlags } from './build.mjs';

const source = join(root, 'src', 'area', 'standalone.rs');
const [folder, glue] = [join(root, 'build', 'shrink'), join(root, 'build', 'glue')];
const CRATE = [
  source,
  '--edition=2024',
  '--crate-type=cdylib',
  `--target=${WASM_TARGET}`,
  '-Cpanic=abort',
  ...codeFlags('single'),
];

/** Writes build/glue/shrink.js, which exports the module in base64. @param {{ isQuick?: boolean }} [options] */
export async function buildShrinkWasm({ isQuick = false } = {}) {
  announce('Compiling the kernel of wasm-pooling/shrink');
  for (const made of [folder, glue]) mkdirSync(made, { recursive: true });
  const file = join(folder, 'shrink.wasm');
  const flags = ['-Copt-level=s', '-Clto', '-Ccodegen-units=1', '-Cstrip=debuginfo', '-Clink-arg=-zstack-size=16384'];
  // The place of a panic would name the builder's folders, and nothing prints it.
  rustTool('rustc', [...CRATE, ...flags, '-Zlocation-detail=none', '-o', file], { RUSTC_BOOTSTRAP: '1' });
  if (!isQuick) {
    runTool('wasm-opt', ['-Os', '--strip-debug', '--strip-producers', file, '-o', file]);
    const { rewriteWasm } = await import('./rewrite.mjs');
    writeFileSync(file, await rewriteWasm(file, { probesStack: false }));
  }
  writeFileSync(join(glue, 'shrink.js'), `export default '${readFileSync(file).toString('base64')}';\n`);
  // Without it, tsc would take the file above for a source whose declarations belong in dist/.
  writeFileSync(join(glue, 'shrink.d.ts'), 'export default base64;\ndeclare const base64: string;\n');
}

/** Cargo does not know this crate. */
export function lintShrinkWasm() {
  rustTool('rustfmt', ['--check', '--edition=2024', source]);
  const strict = ['-Dwarnings', '-Dclippy::undocumented_unsafe_blocks'];
  rustTool('clippy-driver', [...CRATE, ...strict, '--emit=metadata', '--out-dir', folder]);
}
