// The declarations of `wasm-pooling/compat` and `wasm-pooling/tfjs`, beside those of the frameworks.
import { test } from 'node:test';
import { runTool } from '../../scripts/toolchain/shell.mjs';

for (const module of ['nodenext', 'preserve'])
  test(`a user's program type-checks, with module ${module}`, () => {
    // The declarations of TensorFlow.js do not pass a check of their own.
    const flags = `--skipLibCheck --ignoreConfig --noEmit --strict --target es2022 --module ${module}`;
    runTool('tsc', [...flags.split(' '), 'tests/support/tfjs-onnx-usage.mts']);
  });
