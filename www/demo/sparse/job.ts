// In the worker: pools a sketch from CSR to CSR, and from dense to dense.
import { csrFromTriplets, outputShape, type Pooling, toDense } from 'wasm-pooling';
import { type Call, forward } from '../settings/operation';
import { timeCall } from '../shared/timing';

/** `inked` has the flat positions of the cells that hold ink. */
export function poolSketch(pool: Pooling, call: Call, shape: number[], inked: Int32Array) {
  const [rows, values] = [new Int32Array(inked.length), new Float32Array(inked.length).fill(1)];
  const csr = csrFromTriplets({ rows, columns: inked, values, shape });
  const csrMs = timeCall(() => forward(pool, call, csr, { sparse: true }));
  // Between tensors in wasm memory, so that no copy or allocation is timed.
  const denseMs = pool.scope(() => {
    const [x, out] = [pool.tensor(toDense(csr)), pool.tensor({ shape: outputShape(csr, call.window) })];
    return timeCall(() => forward(pool, call, x, { out }));
  });
  return { nonZeros: pool.countNonZeros(csr), csrMs, denseMs };
}
