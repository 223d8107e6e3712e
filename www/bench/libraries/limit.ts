// The limit: a simd128 loop that moves the bytes of a problem and computes nothing.
import { cellCount, type LayerTask, pooledShape, type Runtime, resultShape, siteUrl } from '../task';

const BLOCK_BYTES = 128;
const PAGE_BYTES = 65536;
const CELL_BYTES = { float32: 4, uint8: 1 };

/** A gradient reads dy, and for max also x. */
function cellsRead({ problem, mode }: LayerTask) {
  if (mode !== 'backward') return cellCount(problem.shape);
  return cellCount(pooledShape(problem)) + (problem.op === 'max' ? cellCount(problem.shape) : 0);
}

export async function start(): Promise<Runtime> {
  const memory = new WebAssembly.Memory({ initial: 0 });
  const bytes = await (await fetch(siteUrl('peers/limit.wasm'))).arrayBuffer();
  const { instance } = await WebAssembly.instantiate(bytes, { limit: { memory } });
  const stream = instance.exports.stream as (from: number, reads: number, to: number, writes: number) => number;
  return {
    threads: 1,
    prepare(task: LayerTask) {
      const blocks = (cells: number) => Math.ceil((cells * CELL_BYTES[task.dtype]) / BLOCK_BYTES);
      const [reads, writes] = [blocks(cellsRead(task)), blocks(cellCount(resultShape(task)))];
      // Half a page apart: a load waits for an earlier store whose address has the same low twelve bits.
      const to = Math.ceil((reads * BLOCK_BYTES) / 4096) * 4096 + 2048;
      const end = to + writes * BLOCK_BYTES;
      memory.grow(Math.max(0, Math.ceil((end - memory.buffer.byteLength) / PAGE_BYTES)));
      // Pages that were never written are all one page of zeros, which would always be in the cache.
      new Uint8Array(memory.buffer).fill(1, 0, end);
      return { call: () => stream(0, reads, to, writes) };
    },
  };
}
