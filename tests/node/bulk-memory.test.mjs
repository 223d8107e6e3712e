// The loops that stand in for `memory.copy` and `memory.fill` on an engine with a stale size. tests/hosts has that engine.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import binaryen from 'binaryen';
import { guardBulkMemory } from '../../scripts/wasm/bulk-memory.mjs';

const PAGE = 65536;
const ARGUMENTS = '(local.get 0) (local.get 1) (local.get 2)';

/** A module of two pages that knows of only one, and where any native copy or fill reaching past that traps. */
function staleInstance() {
  const guarded = guardBulkMemory(`(module (memory (export "memory") 2)
    (func (export "copy") (param i32 i32 i32) (memory.copy ${ARGUMENTS}))
    (func (export "fill") (param i32 i32 i32) (memory.fill ${ARGUMENTS})))`);
  const trapsPast = (start) =>
    `(if (i32.gt_u (i32.add (local.get $${start}) (local.get $bytes)) (i32.const ${PAGE})) (then unreachable))`;
  const module = binaryen.parseText(
    guarded
      .replaceAll('(memory.size)', '(i32.const 1)')
      .replace('(memory.copy', (native) => trapsPast('to') + trapsPast('from') + native)
      .replace('(memory.fill', (native) => trapsPast('to') + native),
  );
  return new WebAssembly.Instance(new WebAssembly.Module(module.emitBinary())).exports;
}

test('copies and fills are right on both sides of the known size, with any overlap', () => {
  const { memory, copy, fill } = staleInstance();
  const [base, pattern] = [PAGE - 32, Uint8Array.from({ length: 96 }, (_, i) => i + 1)];
  const stretch = new Uint8Array(memory.buffer, base, pattern.length);
  function check(act, expected) {
    stretch.set(pattern);
    act();
    assert.equal(Buffer.compare(stretch, expected), 0);
  }
  for (const bytes of [0, 1, 2, 15, 16, 17, 32, 37])
    for (let to = 0; to < 50; to++) {
      check(() => fill(base + to, 0x1f0, bytes), pattern.slice().fill(0xf0, to, to + bytes));
      for (let from = 0; from < 50; from++)
        check(() => copy(base + to, base + from, bytes), pattern.slice().copyWithin(to, from, from + bytes));
    }
  assert.throws(() => fill(2 * PAGE - 1, 0, 2), WebAssembly.RuntimeError);
  assert.throws(() => copy(0, 2 * PAGE - 1, 2), WebAssembly.RuntimeError);
});

test('the threads build has no copy or fill but the guarded ones', () => {
  const text = binaryen.readBinary(readFileSync(new URL('../../dist/threads.wasm', import.meta.url))).emitText();
  assert.deepEqual(text.match(/\(memory\.(copy|fill)\b/g), ['(memory.copy', '(memory.fill']);
});
