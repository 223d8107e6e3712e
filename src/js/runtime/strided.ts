// Reads runs of a view's cells, in row-major order, into wasm memory.
//
// A run is split into boxes. Each box is copied to a slab of wasm memory in the order in which it is stored, since
// JavaScript is quick only at copying long runs of bytes. From there wasm puts the cells in order.

import type { TypedArray } from '../api/types.js';
import { positionOf, rowMajor, type View } from '../args/view.js';
import { copyBytes, LEAST_SLICED_BYTES } from './copy.js';
import type { Heap } from './heap.js';

/** `gather_items` in src/bindings/views.rs. */
export type Gather = (...numbers: [number, number, number, number, number, number, number, number]) => void;

/** One axis of a copy. The distances are in bytes. */
interface Step {
  readonly count: number;
  readonly from: number;
  readonly to: number;
}

/** A stretch is copied with its gaps if it is at most this many times the cells in it. */
const MOST_SPREAD = 4;
/** A slab has room for any box of this many times fewer bytes, whatever its gaps and padding. */
const MOST_SWELLING = 8;
/** A loop copies shorter runs sooner than the engine makes a typed array. */
const LEAST_SET_BYTES = 128;
/** Runs of this length cost little more than the wait for their first byte. */
const AMPLE_RUN_BYTES = 1024;
const CACHE_LINE = 64;
const SLAB_BYTES = { inOrder: 2 ** 19, transposed: 2 ** 22, least: 2 ** 12 };

/** Whether the cells of `axis` lie closer together than those of the last axes. */
const isTransposed = ({ strides }: View, axis: number): boolean =>
  strides.some((stride, inner) => inner > axis && Math.abs(stride) > Math.abs(strides[axis]));

/** The size of the slab for a view of `data`, given that `affordable` bytes can be spared. */
export function slabBytes(view: View, data: TypedArray, affordable: number): number {
  const ample = view.sizes.some((_, axis) => isTransposed(view, axis)) ? SLAB_BYTES.transposed : SLAB_BYTES.inOrder;
  const whole = view.sizes.reduce((bytes, size) => bytes * size, data.BYTES_PER_ELEMENT * MOST_SWELLING);
  return Math.max(SLAB_BYTES.least, Math.floor(Math.min(ample, whole, affordable)));
}

/** How a box lies in a slab. */
interface Packing {
  /** Of each stretch that is copied as it is. */
  readonly runBytes: number;
  /** The axes that lead from run to run, innermost first. */
  readonly steps: readonly Step[];
  /** For each axis of the box, the bytes between its cells in the slab. */
  readonly strides: readonly number[];
  readonly bytes: number;
}

function pack(counts: readonly number[], stored: readonly number[], cellBytes: number): Packing {
  const [steps, strides]: [Step[], number[]] = [[], stored.slice()];
  let [runBytes, bytes, used] = [cellBytes, cellBytes, cellBytes];
  for (const axis of [...counts.keys()].sort((a, b) => Math.abs(stored[a]) - Math.abs(stored[b]))) {
    const [count, from] = [counts[axis], Math.abs(stored[axis])];
    if (count === 1) continue;
    used *= count;
    const spanned = runBytes + (count - 1) * from;
    if (from === 0 || (steps.length === 0 && spanned <= MOST_SPREAD * used)) runBytes = bytes = spanned;
    else {
      // Runs at a round distance would share cache sets when they are transposed.
      const padded = steps.length === 0 && bytes % 256 === 0 ? bytes + CACHE_LINE : bytes;
      // Engines copy to shared memory a byte at a time unless both addresses agree modulo 8.
      const to = runBytes < LEAST_SET_BYTES ? bytes : padded + ((from - padded) & 7);
      steps.push({ count, from, to });
      strides[axis] = Math.sign(stored[axis]) * to;
      bytes = count * to;
    }
  }
  return { runBytes, steps, strides, bytes };
}

/** How far a box's first cell is from its lowest address. */
const leadOf = (counts: readonly number[], strides: readonly number[]): number =>
  strides.reduce((lead, stride, axis) => lead + Math.max(0, (1 - counts[axis]) * stride), 0);

/** Calls `visit` for each combination of the steps. */
function walk(steps: readonly Step[], from: number, to: number, visit: (from: number, to: number) => void): void {
  const step = steps.at(-1);
  if (!step) return void visit(from, to);
  const inner = steps.slice(0, -1);
  for (let i = 0; i < step.count; i++) walk(inner, from + i * step.from, to + i * step.to, visit);
}

const ONCE: Step = { count: 1, from: 0, to: 0 };

function copyShortRuns(source: DataView, from: number, target: DataView, to: number, bytes: number, step: Step): void {
  for (let run = 0; run < step.count; run++, from += step.from, to += step.to) {
    let i = 0;
    for (; i + 4 <= bytes; i += 4) target.setInt32(to + i, source.getInt32(from + i, true), true);
    for (; i < bytes; i++) target.setInt8(to + i, source.getInt8(from + i));
  }
}

export class StridedReader {
  readonly #cellBytes: number;
  /** For each axis, the cells that one step on it passes in row-major order. */
  readonly #pitches: readonly number[];
  /** The box in the slab: the cells from `start` to `end`, which are whole steps on `axis`, the first at `address`. */
  #held = { axis: -1, start: 0, end: 0, address: 0, strides: [] as readonly number[] };

  constructor(
    readonly heap: Heap,
    readonly gather: Gather,
    readonly data: TypedArray,
    readonly view: View,
    readonly slab: { readonly address: number; readonly bytes: number },
  ) {
    this.#cellBytes = data.BYTES_PER_ELEMENT;
    this.#pitches = rowMajor(view.sizes).strides;
  }

  /** Copies the cells from `start` to `end`, counted in row-major order, to the address `to`. */
  read(start: number, end: number, to: number): void {
    const mostCells = this.slab.bytes / MOST_SWELLING / this.#cellBytes;
    while (start < end) {
      const room = Math.min(end - start, mostCells);
      const axis = this.#pitches.findIndex((pitch) => pitch <= room && start % pitch === 0);
      const [pitch, size] = [this.#pitches[axis], this.view.sizes[axis]];
      const left = size - ((start / pitch) % size);
      const count = Math.min(left, Math.floor(room / pitch));
      const held = this.#held;
      if (held.axis !== axis || start < held.start || start + count * pitch > held.end)
        this.#fill(axis, start, count, left);
      this.#arrange(start, count, to);
      start += count * pitch;
      to += count * pitch * this.#cellBytes;
    }
  }

  /** Copies `count` steps on `axis` to the slab. Where more, of the `left` that there are, make longer runs, it reads ahead. */
  #fill(axis: number, start: number, count: number, left: number): void {
    const { data, view, slab } = this;
    const stored = view.strides.slice(axis).map((stride) => stride * this.#cellBytes);
    const box = (steps: number) => [steps, ...view.sizes.slice(axis + 1)];
    let packing = pack(box(count), stored, this.#cellBytes);
    while (count < left && packing.runBytes < AMPLE_RUN_BYTES && isTransposed(view, axis)) {
      const more = Math.min(left, 2 * count);
      const longer = pack(box(more), stored, this.#cellBytes);
      if (longer.bytes + 8 > slab.bytes || longer.runBytes === packing.runBytes) break;
      [count, packing] = [more, longer];
    }
    const { runBytes, strides } = packing;
    const [step = ONCE, ...outer] = packing.steps;
    const lowest = data.byteOffset + positionOf(view, start) * this.#cellBytes - leadOf(box(count), stored);
    const [source, target, base] = [data.buffer, this.heap.buffer, slab.address + (lowest % 8)];
    const words = runBytes < LEAST_SET_BYTES && [new DataView(source), new DataView(target)];
    const slabView = new Uint8Array(target, base, packing.bytes);
    walk(outer, lowest, base, (from, to) => {
      if (words) return copyShortRuns(words[0], from, words[1], to, runBytes, step);
      for (let run = 0; run < step.count; run++, from += step.from, to += step.to) {
        const bytes = new Uint8Array(source, from, runBytes);
        // The quickest copy needs a view of its destination too, which a short run does not repay.
        if (runBytes < LEAST_SLICED_BYTES) slabView.set(bytes, to - base);
        else copyBytes(new Uint8Array(target, to, runBytes), bytes);
      }
    });
    const [end, address] = [start + count * this.#pitches[axis], base + leadOf(box(count), strides)];
    this.#held = { axis, start, end, address, strides };
  }

  /** Copies `count` steps of the box in the slab to `to`, in row-major order. */
  #arrange(start: number, count: number, to: number): void {
    const { axis, strides, address, start: first } = this.#held;
    const steps = strides.map((from, i) => ({
      count: i === 0 ? count : this.view.sizes[axis + i],
      from,
      to: this.#pitches[axis + i] * this.#cellBytes,
    }));
    // Cells that are neighbours on both sides, as those of a pixel are, move as one item.
    const itemBytes = this.#cellBytes * (strides.at(-1) === this.#cellBytes ? (steps.pop() as Step).count : 1);
    const columns = steps.pop() ?? ONCE;
    // Rows of neighbouring items are transposed on vectors. Otherwise the longest axis makes the fewest calls.
    const merit = (step: Step) => (step.from === itemBytes ? 16 : 1) * step.count;
    const [rows = ONCE, ...outer] = steps.sort((a, b) => merit(b) - merit(a));
    walk(outer, address + ((start - first) / this.#pitches[axis]) * strides[0], to, (from, into) =>
      this.gather(from, into, itemBytes, rows.count, rows.from, rows.to, columns.count, columns.from),
    );
  }
}
