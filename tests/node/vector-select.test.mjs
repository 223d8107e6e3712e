// No build has a `select` of vectors, which Safari 16.4 gets wrong on Arm, and what stands in for it does the same.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import binaryen from 'binaryen';
import { rewriteWasm } from '../../scripts/wasm/rewrite.mjs';
import { countVectorSelects } from '../../scripts/wasm/vector-select.mjs';
import { temporaryFolder } from '../support/installed.mjs';

const NESTED = `(module (func (export "choose") (param $a i32) (param $b i32) (result i32)
  (i32x4.extract_lane 3
    (select
      (select (v128.const i32x4 0 0 0 1) (v128.const i32x4 0 0 0 2) (local.get $b))
      (i32x4.splat (select (i32.const 3) (i32.const 4) (local.get $b)))
      (local.get $a)))))`;

test('each is replaced, and any condition but 0 still chooses the first vector', async () => {
  const module = binaryen.parseText(NESTED);
  module.setFeatures(binaryen.Features.SIMD128);
  // The section that names the features is written only if it is asked for.
  module.runPasses(['emit-target-features']);
  const file = join(temporaryFolder(), 'nested.wasm');
  writeFileSync(file, module.emitBinary());
  assert.equal(countVectorSelects(readFileSync(file)), 2);

  const rewritten = await rewriteWasm(file, { probesStack: false, compresses: false });
  assert.equal(countVectorSelects(rewritten), 0);
  const { choose } = new WebAssembly.Instance(new WebAssembly.Module(rewritten)).exports;
  for (const yes of [1, 2, -1, -(2 ** 31)])
    assert.deepEqual([choose(yes, yes), choose(yes, 0), choose(0, yes), choose(0, 0)], [1, 2, 3, 4]);
});
