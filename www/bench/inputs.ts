// Random inputs for layers. A value depends only on its channels-first position, so both layouts hold the same tensor.
import { randomBits, randomShare, randomSigned } from './random';
import { cellCount, inLayout, type LayerTask, type Layout, type Problem, pooledShape } from './task';

const ARRAYS = { float32: Float32Array, uint8: Uint8Array };

export function inputValue({ bytes, density }: Problem, position: number) {
  if (density !== undefined && randomShare(position, 0x20000000) >= density) return 0;
  return bytes ? randomBits(position, 1) >>> 16 : randomSigned(position, 1);
}

export const gradientValue = (position: number) => randomSigned(position, 0x30000000);

/** Calls `visit` with each cell's channels-first position, in the memory order of `layout`. */
function forEachCell([batch, channels, ...spatial]: number[], layout: Layout, visit: (position: number) => void) {
  const area = cellCount(spatial);
  const [outer, inner] = layout === 'NCHW' ? [batch * channels, 1] : [batch, channels];
  for (let plane = 0; plane < outer; plane++)
    for (let cell = 0; cell < area; cell++)
      for (let lane = 0; lane < inner; lane++) visit((plane * inner + lane) * area + cell);
}

function denseTensor(shape: number[], { layout, dtype }: LayerTask, valueAt: (position: number) => number) {
  const data = new ARRAYS[dtype](cellCount(shape));
  let next = 0;
  forEachCell(shape, layout, (position) => {
    data[next++] = valueAt(position);
  });
  return { data, shape: inLayout(shape, layout), layout };
}

export const denseInput = (task: LayerTask) =>
  denseTensor(task.problem.shape, task, (position) => inputValue(task.problem, position));

export const outputGradient = (task: LayerTask) => denseTensor(pooledShape(task.problem), task, gradientValue);

function makeCsr({ problem, layout }: LayerTask) {
  const columns = cellCount(problem.shape.slice(1));
  const [values, indices, indptr]: number[][] = [[], [], [0]];
  let column = 0;
  forEachCell(problem.shape, layout, (position) => {
    const value = inputValue(problem, position);
    if (value !== 0) {
      values.push(value);
      indices.push(column);
    }
    if (++column === columns) {
      indptr.push(values.length);
      column = 0;
    }
  });
  return {
    data: new Float32Array(values),
    indices: new Int32Array(indices),
    indptr: new Int32Array(indptr),
    shape: inLayout(problem.shape, layout),
    layout,
  };
}

/** Making a CSR input visits every cell, and neighbouring rows share one, so the last few are kept. */
const recentCsr = new Map<string, ReturnType<typeof makeCsr>>();
const KEPT_CSR_INPUTS = 4;

export function csrInput(task: LayerTask) {
  const key = `${task.problem.shape} ${task.problem.density} ${task.layout}`;
  const csr = recentCsr.get(key) ?? makeCsr(task);
  recentCsr.set(key, csr);
  for (const old of [...recentCsr.keys()].slice(0, -KEPT_CSR_INPUTS)) recentCsr.delete(old);
  return csr;
}

/** Gives a peer its input as a plain array. CSR is expanded at each call, into a reused array to spare page faults. */
export function plainInputSource(task: LayerTask) {
  if (task.mode !== 'densify') {
    const { data } = denseInput(task);
    return () => data;
  }
  const { data, indices, indptr, shape } = csrInput(task);
  const dense = new Float32Array(cellCount(shape));
  const columns = dense.length / shape[0];
  return () => {
    dense.fill(0);
    for (let row = 0; row < shape[0]; row++)
      for (let entry = indptr[row], end = indptr[row + 1]; entry < end; entry++)
        dense[row * columns + indices[entry]] = data[entry];
    return dense;
  };
}
