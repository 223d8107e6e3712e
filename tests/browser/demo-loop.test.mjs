// The plain loop that the demo times beside the library does the same job.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { build } from 'esbuild';
import fc from 'fast-check';
import { Pooling } from 'wasm-pooling';
import { root } from '../../scripts/toolchain/shell.mjs';

const bundle = await build({
  stdin: {
    contents: ['settings/fit', 'settings/operation', 'picture/race', 'picture/plain-loop']
      .map((name) => `export * from './${name}';`)
      .join(''),
    resolveDir: join(root, 'www', 'demo'),
  },
  alias: { 'wasm-pooling': import.meta.resolve('wasm-pooling') },
  external: ['file:*'],
  define: { 'navigator.hardwareConcurrency': '1' },
  bundle: true,
  format: 'esm',
  write: false,
});
const { callOf, misfit, poolByLoop, poolImage, race } = await import(
  `data:text/javascript,${encodeURIComponent(bundle.outputFiles[0].text)}`
);
const pool = await Pooling.create({ threads: 1 });
after(() => pool.dispose());

const upTo = (min, max) => fc.integer({ min, max });
const settings = fc.record({
  operation: fc.constantFrom('max', 'min', 'avg', 'lp', 'median', 'mode'),
  kernel: upTo(1, 12),
  stride: upTo(1, 8),
  padding: upTo(0, 4),
  dilation: upTo(1, 4),
  p: upTo(1, 8),
  ceilMode: fc.boolean(),
  relu: fc.boolean(),
  countIncludePad: fc.boolean(),
});

function noise(width, height, isOpaque = true) {
  const data = Uint8ClampedArray.from({ length: 4 * width * height }, (_, at) =>
    isOpaque && at % 4 === 3 ? 255 : Math.imul(at * at + width, 0x9e3779b1) >>> 24,
  );
  return { data, width, height };
}

test("the loop gives the library's result for whatever the controls allow", () => {
  const property = fc.property(settings, upTo(1, 50), upTo(1, 50), fc.boolean(), (chosen, width, height, isOpaque) => {
    const [call, picture] = [callOf(chosen), noise(width, height, isOpaque)];
    fc.pre(!misfit(call.window, 'picture', width, height));
    const [ours, loop] = [poolImage(pool, call, picture).data, poolByLoop(picture, call).data];
    const isWeighted = chosen.operation === 'avg' && !isOpaque;
    if (chosen.operation !== 'lp' && !isWeighted) return assert.deepEqual(loop, ours);
    assert.equal(loop.length, ours.length);
    assert.ok(loop.every((value, at) => Math.abs(value - ours[at]) <= (isWeighted ? 1 : 1e-5 * value)));
  });
  fc.assert(property, { seed: 15, numRuns: 1500 });
});

test('the race notices a single byte that differs', () => {
  const call = callOf({ operation: 'avg', kernel: 2, stride: 2, padding: 0, dilation: 1, ceilMode: false });
  const picture = noise(8, 8);
  const y = poolImage(pool, call, picture);
  assert.equal(race(pool, call, picture, y).likeness, 'are equal, byte for byte');
  y.data[5] ^= 1;
  assert.equal(race(pool, call, picture, y).likeness, false);
});
