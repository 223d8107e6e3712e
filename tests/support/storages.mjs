// One call on every kind of tensor and every pool.
import { toCsr } from 'wasm-pooling';
import { assertMatches, assertSameBits } from './compare.mjs';
import * as reference from './reference.mjs';
import { convertTensors, withOptions } from './tensors.mjs';

/** Each makes a call with the tensors stored in its own way. */
const STORAGES = {
  plain: (pool, method, args) => pool[method](...args),
  resident: (pool, method, args) =>
    pool.scope(() => {
      const { mask } = args.at(-1);
      const tensors = convertTensors(args, (tensor) => pool.tensor(tensor));
      const stored = withOptions(tensors, { mask: mask?.data.BYTES_PER_ELEMENT < 8 ? pool.tensor(mask) : mask });
      const fresh = pool[method](...stored);
      if (!fresh.data) return fresh;
      const out = pool.tensor({ ...fresh, data: fresh.data.fill(77) });
      return { ...fresh, data: pool[method](...withOptions(stored, { out })).data.slice() };
    }),
  CSR: (pool, method, args) => pool[method](...withOptions(convertTensors(args, toCsr), { sparse: true })),
};

/** Asserts that each way of storing the tensors gives the reference's result, with the same bits on each pool. */
export function checkEverywhere(pools, method, args) {
  const expected = reference.call(method, args);
  for (const [storage, call] of Object.entries(STORAGES)) {
    const label = `${method} with ${Object.keys(args.at(-1))} on ${storage} tensors`;
    const [first, ...others] = pools.map((pool) => call(pool, method, args));
    assertMatches(first, expected, label);
    for (const other of others) assertSameBits(first, other, label);
  }
}
