// In the worker: pools a sketch from CSR to CSR, and from dense to dense.
import { type Pooling, toCsr } from 'wasm-pooling';
import { type Call, forward } from './operation';
import { brightnessOf, readPixels } from './pixels';
import { timeCall, timeDense } from './timing';

export function poolSketch(pool: Pooling, call: Call, sketch: ImageBitmap) {
  const dense = brightnessOf(readPixels(sketch));
  const csr = toCsr(dense);
  return {
    cells: dense.data.length,
    inked: pool.countNonZeros(csr),
    csrMs: timeCall(() => forward(pool, call, csr, { sparse: true })),
    denseMs: timeDense(pool, call, dense).ms,
  };
}
