// Assertions on results.
import assert from 'node:assert/strict';
import * as reference from './reference.mjs';

/** The documented accuracy, as a share of a cell's magnitude, and the spacing of the type's smallest numbers. */
const ACCURACY = { Float32Array: [1e-5, 2 ** -149], Float64Array: [1e-12, Number.MIN_VALUE] };

export function assertCanonicalCsr({ data, indices, indptr, shape }) {
  assert.ok(indices instanceof Int32Array && indptr instanceof Int32Array, 'index arrays are Int32Array');
  assert.deepEqual([indptr.length, indptr[0], indptr.at(-1)], [shape[0] + 1, 0, data.length]);
  assert.equal(indices.length, data.length);
  assert.ok(!data.includes(0), 'no zero is stored');
  const width = reference.product(shape.slice(1));
  for (let row = 0; row < shape[0]; row++) {
    assert.ok(indptr[row] <= indptr[row + 1], 'rows do not overlap');
    for (let i = indptr[row], previous = -1; i < indptr[row + 1]; previous = indices[i++])
      if (indices[i] <= previous || indices[i] >= width) assert.fail(`column ${indices[i]} follows ${previous}`);
  }
}

export function isClose(actual, expected, magnitude, type) {
  const rounded = type === 'Float32Array' ? Math.fround(expected) : expected;
  if (actual === rounded || Object.is(actual, rounded)) return true;
  if (!magnitude || !Number.isFinite(expected)) return false;
  const [share, spacing] = ACCURACY[type];
  return Math.abs(actual - expected) <= share * magnitude + spacing;
}

/** Asserts that a method's result is what the reference gives. */
export function assertMatches(actual, expected, label = 'the result') {
  if (typeof expected === 'number') return assert.equal(actual, expected, label);
  if (expected.values) {
    assertMatches(actual.values, expected.values, `${label}, values`);
    return assertMatches(actual.indices, expected.indices, `${label}, indices`);
  }
  assert.equal(actual.data[Symbol.toStringTag], expected.type, label);
  assert.deepEqual(actual.shape, expected.shape, label);
  if (expected.layout) assert.equal(actual.layout, expected.layout, label);
  if (actual.indptr) assertCanonicalCsr(actual);
  const cells = reference.cellsOf(actual);
  assert.equal(cells.length, expected.data.length, label);
  for (let i = 0; i < cells.length; i++)
    if (!isClose(cells[i], expected.data[i], expected.magnitude?.[i], expected.type))
      assert.fail(`${label}: cell ${i} is ${cells[i]}, but should be ${expected.data[i]}`);
}

/** Calls a method, compares it with the reference, and returns the result. */
export function check(pool, method, ...args) {
  const expected = reference.call(method, args);
  const actual = pool[method](...args);
  assertMatches(actual, expected, method);
  return actual;
}

const isArray = (value) => Array.isArray(value) || ArrayBuffer.isView(value);
const TENSOR_FIELDS = ['shape', 'layout', 'data', 'indices', 'indptr'];

/** Numbers, arrays of one class, tensors or objects of tensors. The sign and payload of a NaN aside. */
export function assertSameBits(a, b, label = 'the results') {
  if (typeof a !== 'object' || typeof b !== 'object') return assert.equal(a, b, label);
  if (isArray(a) || isArray(b)) {
    assert.deepEqual([a[Symbol.toStringTag], a.length], [b[Symbol.toStringTag], b.length], label);
    for (let i = 0; i < a.length; i++)
      if (typeof a[i] === 'object') assertSameBits(a[i], b[i], label);
      else if (!Object.is(a[i], b[i])) assert.fail(`${label} differ at ${i}: ${a[i]} and ${b[i]}`);
    return;
  }
  const parts = a.data || b.data ? TENSOR_FIELDS : Object.keys({ ...a, ...b });
  assert.ok(parts.length > 0, `${label} hold nothing to compare`);
  for (const part of parts) assertSameBits(a[part], b[part], `${label}, ${part}`);
}
