// Random inputs. A value depends only on its channels-first position, so every worker makes the same tensor by itself.
import { cellCount, inLayout, type Layout, type Problem, pooledShape, type Task } from './task';

const ARRAYS = { float32: Float32Array, float64: Float64Array, uint8: Uint8Array };

/** 24 well-mixed bits, which is as many as float32 holds exactly. */
function randomBits(position: number, seed: number) {
  let bits = Math.imul(position + seed, 0x9e3779b1);
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return bits >>> 8;
}

/** An odd multiple of 2^-24 between −1 and 1, so never zero. */
const signed = (bits: number) => (bits + 0.5) / 2 ** 23 - 1;

export function inputValue({ bytes, density }: Problem, position: number) {
  if (density !== undefined && randomBits(position, 0x20000000) >= density * 2 ** 24) return 0;
  return bytes ? randomBits(position, 1) >>> 16 : signed(randomBits(position, 1));
}

export const gradientValue = (position: number) => signed(randomBits(position, 0x30000000));

/** Calls `visit` with each cell's channels-first position, in the memory order of `layout`. */
function forEachCell([batch, channels, ...spatial]: number[], layout: Layout, visit: (position: number) => void) {
  const area = cellCount(spatial);
  const [outer, inner] = layout === 'NCHW' ? [batch * channels, 1] : [batch, channels];
  for (let plane = 0; plane < outer; plane++)
    for (let cell = 0; cell < area; cell++)
      for (let lane = 0; lane < inner; lane++) visit((plane * inner + lane) * area + cell);
}

function denseTensor(shape: number[], { layout, dtype }: Task, valueAt: (position: number) => number) {
  const data = new ARRAYS[dtype](cellCount(shape));
  let next = 0;
  forEachCell(shape, layout, (position) => {
    data[next++] = valueAt(position);
  });
  return { data, shape: inLayout(shape, layout), layout };
}

export const denseInput = (task: Task) =>
  denseTensor(task.problem.shape, task, (position) => inputValue(task.problem, position));

export const outputGradient = (task: Task) => denseTensor(pooledShape(task.problem), task, gradientValue);

function makeCsr({ problem, layout }: Task) {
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

export function csrInput(task: Task) {
  const key = `${task.problem.shape} ${task.problem.density} ${task.layout}`;
  const csr = recentCsr.get(key) ?? makeCsr(task);
  recentCsr.set(key, csr);
  for (const old of [...recentCsr.keys()].slice(0, -KEPT_CSR_INPUTS)) recentCsr.delete(old);
  return csr;
}

/** Gives a peer its input as a plain array. CSR is expanded at each call, into a reused array to spare page faults. */
export function plainInputSource(task: Task) {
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
