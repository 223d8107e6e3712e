// Every call gives the reference's result or is refused, changes no input, and leaves the pool working.
// FUZZ_RUNS sets how many calls each test makes, and FUZZ_SEED which.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { outputShape } from 'wasm-pooling';
import { assertMatches, assertSameBits } from '../support/compare.mjs';
import { allowedShape, buildCall, callPlans, hasWindows, outlineOf, windowOf } from '../support/fuzz-calls.mjs';
import { faults, spoil } from '../support/fuzz-faults.mjs';
import * as reference from '../support/reference.mjs';
import { testPool, withOptions } from '../support/tensors.mjs';

const SETTINGS = {
  numRuns: Number(process.env.FUZZ_RUNS ?? 4000),
  seed: Number(process.env.FUZZ_SEED ?? 1),
  includeErrorInReport: true,
};

/** Larger results would keep the reference busy, so only their shape is checked. */
const MAX_CHECKED_CELLS = 20_000;
const UNWRITTEN = 77;

const pools = [await testPool({ threads: 1 }), await testPool({ threads: 2 })];

const isRefusal = (error) => (error instanceof TypeError || error instanceof RangeError) && isOwnMessage(error.message);
/** The engine's own TypeErrors and RangeErrors would mean that a check is missing. */
const isOwnMessage = (message) => /must|no option|is missing|the limit|only for masks/.test(message);

const arraysOf = (args) =>
  [...args, args.at(-1).indices, args.at(-1).mask]
    .flatMap((tensor) => [tensor?.data, tensor?.indices, tensor?.indptr, tensor?.shape])
    .filter((array) => Array.isArray(array) || ArrayBuffer.isView(array));

function leavingInputsAlone(args, call) {
  const before = arraysOf(args).map((array) => array.slice());
  call();
  for (const [i, array] of arraysOf(args).entries())
    (Array.isArray(array) ? assert.deepEqual : assertSameBits)(array, before[i]);
}

function outFor(expected, store) {
  if (expected.values) return { values: outFor(expected.values, store), indices: outFor(expected.indices, store) };
  const { type, data, shape, layout } = expected;
  return store({ data: new globalThis[type](data.length).fill(UNWRITTEN), shape, layout });
}

/** Calls `use` with the pool, the arguments and the expected result, unless the plan's windows are refused or huge. */
function withCall(plan, use) {
  const pool = pools[plan.values.seed % 2];
  const makeResident = (tensor) => pool.tensor(tensor);
  const [x, window] = [outlineOf(plan), windowOf(plan)];
  const shape = allowedShape(x, window);
  if (shape) assert.deepEqual(outputShape(x, window), shape);
  else assert.throws(() => outputShape(x, window), RangeError);
  const isSmall = shape && reference.product(shape.map((size) => size || 1)) <= MAX_CHECKED_CELLS;
  fc.pre(isSmall || !shape || !hasWindows(plan));
  pool.scope(() => {
    const args = buildCall(plan, isSmall ? shape : x.shape, makeResident);
    if (!shape && hasWindows(plan)) return assert.throws(() => pool[plan.method](...args), RangeError);
    const expected = reference.call(plan.method, args);
    const hasOut = plan.result.endsWith('out') && args.length > 1;
    const out = hasOut ? outFor(expected, plan.result === 'out' ? (tensor) => tensor : makeResident) : undefined;
    const storage = { out, sparse: plan.result === 'sparse', resident: plan.result === 'resident' };
    use(pool, withOptions(args, storage), expected, out);
  });
}

test('a call gives what the reference gives, unless its windows are past the limits', () => {
  const holds = (plan) =>
    withCall(plan, (pool, args, expected, out) =>
      leavingInputsAlone(args, () => {
        const result = pool[plan.method](...args);
        assertMatches(result, expected);
        if (out) assert.equal(result, out);
        if (args.length > 1) assert.equal('indptr' in (result.values ?? result), plan.result === 'sparse');
      }),
    );
  fc.assert(fc.property(callPlans, holds), SETTINGS);
});

test('a spoilt call is refused before anything is written, and the next call works', () => {
  const holds = (plan, fault) =>
    withCall(plan, (pool, args, expected, out) => {
      leavingInputsAlone(args, () =>
        assert.throws(() => pool[plan.method](...spoil(plan.method, args, plan.sizes.length, fault)), isRefusal),
      );
      for (const tensor of out?.values ? [out.values, out.indices] : out ? [out] : [])
        assert.ok(tensor.data.every((value) => value === UNWRITTEN));
      assertMatches(pool[plan.method](...args), expected);
    });
  fc.assert(fc.property(callPlans, faults, holds), { ...SETTINGS, seed: -SETTINGS.seed });
});
