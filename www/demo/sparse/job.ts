// In the worker: pools a sketch from CSR to CSR, and from dense to dense.
import { csrFromTriplets, type Pooling, toDense } from 'wasm-pooling';
import { type Call, forward } from '../settings/operation';
import { timeCall, timeResident } from '../shared/timing';

export interface Sketch {
  width: number;
  height: number;
  /** The flat positions of the cells that hold ink. */
  inked: Int32Array;
}

export function poolSketch(pool: Pooling, call: Call, { width, height, inked }: Sketch) {
  const csr = csrFromTriplets({
    rows: new Int32Array(inked.length),
    columns: inked,
    values: new Float32Array(inked.length).fill(1),
    shape: [1, 1, height, width],
  });
  return {
    nonZeros: pool.countNonZeros(csr),
    csrMs: timeCall(() => forward(pool, call, csr, { sparse: true })),
    denseMs: timeResident(pool, call, toDense(csr)),
  };
}
