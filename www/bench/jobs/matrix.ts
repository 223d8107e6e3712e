// Bins a sparse matrix, with the arrays and types that SciPy saves.
import { filled, randomShare, randomSigned } from '../random';
import { defineJob } from './job';

const SIDE = 100_000;
const ROW_ENTRIES = 50;
const BIN = 100;

/** Sorted and distinct, since each entry of a row falls somewhere in a stretch of its own. */
const columnOf = (entry: number) => ((entry % ROW_ENTRIES) + randomShare(entry, 0x20000000)) * (SIDE / ROW_ENTRIES);

export const binnedMatrix = defineJob({
  name: 'Binned SciPy matrix',
  about: '100,000² CSR, 5 million float64 entries; sum 100, dense result',
  tolerance: 1e-5,

  input: () => ({
    data: filled(new Float64Array(SIDE * ROW_ENTRIES), (entry) => randomSigned(entry, 1)),
    indices: filled(new Int32Array(SIDE * ROW_ENTRIES), columnOf),
    indptr: filled(new Int32Array(SIDE + 1), (row) => row * ROW_ENTRIES),
    shape: [SIDE, SIDE],
    layout: 'HW' as const,
  }),

  ours: (pool, matrix) => [pool.avgPool(matrix, { kernel: BIN, divisor: 1 }).data],

  /** Takes the entries of a hundred rows as one run, and checks none of them. */
  loop({ data, indices, indptr }) {
    const bins = SIDE / BIN;
    const out = new Float64Array(bins * bins);
    for (let band = 0; band < bins; band++)
      for (let entry = indptr[band * BIN], end = indptr[(band + 1) * BIN], start = band * bins; entry < end; entry++)
        out[start + ((indices[entry] / BIN) | 0)] += data[entry];
    return [out];
  },
});
