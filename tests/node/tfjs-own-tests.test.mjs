// The pooling tests of TensorFlow.js itself, with the plug-in registered.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { Pooling } from 'wasm-pooling';
import { registerPoolingKernels } from 'wasm-pooling/tfjs';
import { ownPoolingTests } from '../support/tfjs-own-tests.mjs';
import { BACKENDS, tf, useBackend } from '../support/tfjs-setup.mjs';

const pool = await Pooling.create({ threads: 1 });
const restore = registerPoolingKernels(tf, pool);
after(() => {
  restore();
  pool.dispose();
});

/** Tests whose expectation is wrong, with the values that are right. */
const WRONG_EVERYWHERE = {
  // With stride 2 and padding 1, three of the four windows hold only padding. These tests expect the input back, which
  // the cpu backend returns for any 1×1 window whose output happens to have the shape of its input.
  'pool: max x=[2,2,3] f=[1,1] s=2 p=1 fractional outputs default rounding': [...Array(9).fill(-Infinity), 10, 11, 12],
  'pool: avg x=[2,2,3] f=[1,1] s=2 p=1 fractional outputs default rounding': [...Array(9).fill(0), 10, 11, 12],
  // It divides every window by 9, though the forward pass divides these by 4, 6, 4 and 2: 3/4 + 6/6 is 1.75.
  'avgPool: gradient x=[3,3,1] f=[3,3] s=1 p=explicit': [0, 1.75, 1.75, 0, 4, 4, 0, 9.25, 9.25],
  // These expect a NaN to vanish, which hides a diverging model.
  'maxPool3d: x=[1,3,3,3,1] f=[2,2,2] s=1 p=valid, ignores NaNs': [14, 15, NaN, NaN, NaN, 24, NaN, 27],
  'maxPoolWithArgmax: [x=[1,3,3,1] f=[2,2] s=1 ignores NaNs': [NaN, 5, 7, 9],
};

const WRONG_EXPECTATIONS = {
  // Here the last of the NaN tests is left to XNNPACK, and passes.
  wasm: WRONG_EVERYWHERE,
  cpu: { ...WRONG_EVERYWHERE, 'maxPool: [x=[3,3,1] f=[2,2] s=1 ignores NaNs': [5, 6, NaN, NaN] },
};

const tests = await ownPoolingTests(tf);

test('the tests were found, those that are listed as wrong among them', () => {
  assert.ok(tests.length >= 173, `only ${tests.length} tests were found`);
  const names = tests.map(({ name }) => name);
  for (const name of Object.keys(WRONG_EXPECTATIONS.cpu)) assert.ok(names.includes(name), name);
});

for (const backend of BACKENDS)
  describe(`on the ${backend} backend`, () => {
    before(() => useBackend(backend));
    for (const { name, run } of tests) {
      const right = WRONG_EXPECTATIONS[backend][name];
      if (!right) test(name, () => run());
      else
        test(`${name} expects wrong values`, () =>
          assert.rejects(run(), ({ message }) => message.includes(`Actual:   ${right}.`)));
    }
  });
