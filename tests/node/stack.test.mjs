// A stack overflow that the program catches leaves the pool working.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { toCsr } from 'wasm-pooling';
import { assertSameBits } from '../support/compare.mjs';
import { convertTensors, everyCall, testPool, withOptions } from '../support/tensors.mjs';

/** Tries `call` at the end of the stack, and then with a little more room each time until it succeeds. */
function atEndOfStack(call) {
  let overflows = 0;
  const dive = () => {
    try {
      return dive();
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      overflows++;
      return call();
    }
  };
  const result = dive();
  assert.ok(overflows > 1, 'the call overflowed the stack');
  return result;
}

for (const threads of [1, 3])
  for (const [name, shape] of Object.entries({ tiny: [1, 2, 6, 6], tiled: [1, 4, 190, 190] }))
    test(`every method, on ${name} tensors and ${threads} threads`, async () => {
      const pool = await testPool({ threads });
      const forms = [
        (args) => args,
        (args) =>
          withOptions(
            convertTensors(args, (tensor) => pool.tensor(tensor)),
            { resident: true },
          ),
        (args) => withOptions(convertTensors(args, toCsr), { sparse: true }),
      ];
      for (const [method, ...plain] of everyCall(shape, { kernel: 3, stride: 2 }, { density: 0.005 }))
        for (const form of forms)
          pool.scope(() => {
            const args = form(plain);
            const call = () => pool[method](...args);
            // Compiling needs more stack than running, and would overflow before the kernels are reached.
            const expected = call();
            assertSameBits(atEndOfStack(call), expected, method);
            assertSameBits(call(), expected, method);
          });
    });

test('making and disposing of tensors, and of the pool', async () => {
  const pool = await testPool();
  const make = () => pool.tensor([1, 2]);
  make().dispose();
  const first = atEndOfStack(make);
  atEndOfStack(() => first.dispose());
  atEndOfStack(() => pool.workerTasks);
  assert.ok(first.disposed);
  assert.deepEqual(pool.maxPool(make(), { kernel: 2 }).data, Float64Array.of(2));
  atEndOfStack(() => pool.dispose());
  assert.equal(pool.memoryBytes, 0);
});
