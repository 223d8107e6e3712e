// The build step that renumbers locals must not change what a function computes.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import createWabt from 'wabt';
import { numberLocals } from '../../scripts/wasm/compress/number-locals.mjs';
import { seededRandom } from '../support/tensors.mjs';

const wabt = await createWabt();
const exportsOf = (bytes) => new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports;

/** Three parameters, more locals than a band has, and every kind of branch. Some locals are read before any write. */
function randomFunction(random, name) {
  const below = (limit) => Math.floor(random() * limit);
  const count = [5, 12, 50][below(3)];
  const get = () => `(local.get ${below(count)})`;
  const value = () => `(i32.add (i32.mul ${get()} (i32.const 31)) (i32.xor ${get()} (i32.const ${below(99)})))`;
  const isOdd = () => `(i32.and ${value()} (i32.const 1))`;
  const statements = (depth) => Array.from({ length: 1 + below(5) }, () => statement(depth + 1)).join(' ');
  const statement = (depth) =>
    [
      () => `(local.set ${below(count)} ${value()})`,
      () => `(local.set ${below(count)} (local.tee ${below(count)} ${value()}))`,
      () => `(local.set $wide (i64.add (local.get $wide) (i64.extend_i32_u ${value()})))`,
      () => `(if ${isOdd()} (then ${statements(depth)}))`,
      () => `(if ${isOdd()} (then ${statements(depth)}) (else ${statements(depth)}))`,
      () => `(block (block ${statements(depth)} (br_table 0 1 ${isOdd()})) ${statements(depth)})`,
      () => `(block ${statements(depth)} (br_if 0 ${isOdd()}) ${statements(depth)})`,
      () =>
        `(loop ${statements(depth)} (br_if 0 (i32.and (local.tee $round${depth} (i32.add (local.get $round${depth}) (i32.const 1))) (i32.const 3))))`,
    ][below(depth > 2 ? 3 : 8)]();
  const result = Array.from({ length: count }, (_, i) => `i32.const 33 i32.mul local.get ${i} i32.add`);
  const rounds = [1, 2].map((depth) => `$round${depth}`);
  return `(func (export "${name}") (param i32 i32 i32) (result i32) (local ${'i32 '.repeat(count - 3)}) (local $wide i64)
    ${rounds.map((round) => `(local ${round} i32)`).join(' ')}
    ${statements(0)} ${statements(0)} ${statements(0)} ${rounds.map((round) => `(drop (local.get ${round}))`).join(' ')}
    (i32.wrap_i64 (local.get $wide)) ${result.join(' ')})`;
}

test('renumbered functions give the same results', async () => {
  const [random, names] = [seededRandom(5), Array.from({ length: 60 }, (_, i) => `f${i}`)];
  const text = `(module ${names.map((name) => randomFunction(random, name)).join('\n')})`;
  const original = wabt.parseWat('module', text).toBinary({}).buffer;
  const numbered = await numberLocals(original);
  assert.notDeepEqual(numbered, original);
  const [before, after] = [original, numbered].map(exportsOf);
  for (const name of names)
    for (let i = 0; i < 20; i++) assert.equal(after[name](i, 7 * i + 1, i >> 1), before[name](i, 7 * i + 1, i >> 1));
});
