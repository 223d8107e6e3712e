// One wasm instance: hands it checked tensors and numbers, and turns its failures into errors.

import type createGlue from '#glue/caller';
import { Failure, Slot } from '#glue/enums';
import type { TypedArray } from '../api/types.js';
import type { CellType } from '../args/dtype.js';
import { reasonOf } from '../args/errors.js';
import type { Missing } from '../args/missing.js';
import type { Reduction } from '../args/options.js';
import { batchOf, innerOf, outerOf } from '../args/shape.js';
import { forget, type Views } from '../args/tensor.js';
import type { View } from '../args/view.js';
import type { Axis, Windows } from '../args/windows.js';
import { Heap } from './heap.js';
import { Host, type Hosted } from './host.js';
import { keepViewsValid } from './memory.js';
import { StridedReader, slabBytes } from './strided.js';

export type Engine = ReturnType<typeof createGlue>;
/** Runs one of the engine's operations, which says why it failed if it did. */
export type Operation = (engine: Engine) => Failure | undefined;

/** The kernels found an index outside its plane. The caller knows its name, and finds it again for the message. */
export class BadIndex extends Error {}

/**
 * The stack that a call must have, in frames of 8 KiB: its own, and the 40 KiB that V8 wants to compile a function that
 * the kernels call. Freeing asks for less, so that it succeeds wherever a call has begun.
 */
const CALL_FRAMES = 8;
const FREEING_FRAMES = 2;

/** All that 32-bit wasm can address. */
const MOST_MEMORY_BYTES = 2 ** 32;

let abandoned: FinalizationRegistry<() => void> | undefined;

export class Kernels {
  readonly heap: Heap;
  #host: Host;
  /** The windows that the engine's plan now holds. */
  #windows: Windows | undefined;
  #terminateWorkers: (() => void) | undefined;
  /** The memory through which the current call reads its views. */
  readonly #slabs: StridedReader['slab'][] = [];
  /** Whether an operation is under way in wasm. */
  #isRunning = false;
  disposed = false;
  /** Whether the current call has put CSR tensors into wasm memory. */
  holdsCsr = false;
  /** The signature of the call that the engine is set up for, if nothing has entered wasm since. */
  latest: unknown[] | undefined;
  /** Those of the resident tensors. */
  readonly views = new Set<WeakRef<Views>>();
  /** What the live resident tensors hold. */
  residentBytes = 0;
  /** The resident tensors that the innermost `pool.scope` has made, if one is running. */
  scope: Set<{ dispose(): void }> | undefined;
  /** Why the instance can no longer be used. */
  #crash: unknown;

  constructor(
    readonly engine: Engine,
    memory: WebAssembly.Memory,
    readonly maxBytes: number,
    readonly threads: number,
  ) {
    this.heap = new Heap(memory);
    this.#host = new Host(this.heap, engine.widenHalves);
    engine.startEngine(threads, this.#host);
  }

  get isUsable(): boolean {
    return !this.disposed && this.#crash === undefined;
  }

  checkUsable(): void {
    if (this.disposed) throw new TypeError('this pool has been disposed');
    if (this.#crash !== undefined)
      throw new Error(
        `this pool has crashed (${reasonOf(this.#crash)}). Its resident tensors can still be read; create a new pool to go on`,
        { cause: this.#crash },
      );
  }

  /**
   * Comes between reading a call's arguments, whose getters may do anything, and its first step in wasm. If the stack
   * is to overflow it does so here, where nothing is left half done.
   */
  enter(): void {
    this.checkUsable();
    this.#checkIdle();
    this.latest = undefined;
    this.engine.probeStack(CALL_FRAMES);
  }

  /** The host reads the caller's arrays in the middle of an operation, and a getter on one could come back here. */
  #checkIdle(): void {
    if (this.#isRunning) throw new TypeError('this pool has a call in progress, so it cannot be used from inside it');
  }

  adoptWorkers(terminate: () => void): void {
    this.#terminateWorkers = terminate;
    // A pool that is dropped without `dispose` should not leave its workers behind.
    abandoned ??= new FinalizationRegistry((end) => end());
    abandoned.register(this, terminate, this);
  }

  dispose(): void {
    if (this.isUsable) this.enter();
    if (this.isUsable && this.threads > 1) this.engine.retireWorkers();
    this.#terminateWorkers?.();
    abandoned?.unregister(this);
    this.disposed = true;
    // Resident tensors keep this object alive, and an engine has address space for only about a hundred memories.
    for (const views of this.views) forget(views.deref());
    this.#host = this.#terminateWorkers = undefined as never;
    Object.assign(this, { heap: undefined, engine: undefined });
  }

  /** `bytes` is what was asked for, if that is known. It offers only the remedies that could help. */
  #outOfMemory(bytes?: number): RangeError {
    const { maxBytes, residentBytes } = this;
    const remedies = [
      residentBytes > 0 && (bytes ?? 0) < maxBytes && 'Dispose of resident tensors',
      maxBytes < MOST_MEMORY_BYTES && 'Raise maxMemoryBytes',
      bytes === undefined ? 'Pool a part at a time, with crop' : 'Keep the cells in a plain typed array',
    ];
    const held = residentBytes > 0 ? `, and live resident tensors hold ${residentBytes} bytes` : '';
    return new RangeError(
      `out of memory for ${bytes === undefined ? 'this call' : `a tensor of ${bytes} bytes`}: wasm memory has ${this.heap.buffer.byteLength} bytes and may have ${maxBytes}${held}. What may help: ${remedies.filter(Boolean).join('. ')}`,
    );
  }

  /** Room for a resident tensor. */
  allocate(bytes: number): number {
    this.enter();
    keepViewsValid(this.heap.memory);
    const address = this.engine.allocate(bytes);
    if (address === 0) throw this.#outOfMemory(bytes);
    return address >>> 0;
  }

  release(address: number, bytes: number): void {
    if (!this.isUsable) return;
    this.#checkIdle();
    this.latest = undefined;
    this.engine.probeStack(FREEING_FRAMES);
    this.engine.release(address, bytes);
  }

  setWindows(windows: Windows, reduction: Reduction): void {
    const { kind, relu, countIncludePad, divisor, p } = reduction;
    this.setCells(windows, reduction);
    this.engine.setReduction(kind, relu, countIncludePad, divisor, p);
  }

  /** Which cells each window has: all that an operation needs which has no `Reduction`. */
  setCells(windows: Windows, { ignore, mask }: Missing): void {
    this.enter();
    const { engine } = this;
    const { input, axes } = windows;
    // Where channels come first, they are the planes that share one of the mask.
    engine.setMissing(ignore !== undefined, ignore ?? 0, mask ? outerOf(input) / batchOf(input) : 0);
    if (mask) this.setTensor(Slot.Mask, mask);
    if (windows === this.#windows) return;
    this.#windows = undefined;
    engine.setPlanes(outerOf(input), innerOf(input));
    for (let i = 0; i < axes.length; i++) this.#setAxis(3 - axes.length + i, axes[i]);
    this.#windows = windows;
  }

  #setAxis(number: number, axis: Axis): void {
    const { size, outputs, kernel, stride, dilation, padStart, padEnd } = axis;
    switch (axis.kind) {
      case 'sliding':
      case 'adaptive':
        this.engine.setAxis(number, size, outputs, kernel, stride, dilation, padStart, padEnd);
        return;
      case 'bins':
        this.engine.setBins(number, size, outputs);
        return;
      case 'edges': {
        const address = this.engine.reserveEdges(number, outputs) >>> 0;
        if (address === 0) throw this.#outOfMemory();
        new Uint32Array(this.heap.buffer, address, outputs + 1).set(axis.edges);
        this.engine.setEdges(number, size);
        return;
      }
      default:
        axis satisfies never;
    }
  }

  /** Cells that lie in wasm memory, in order, are used in place. */
  setTensor(slot: Slot, tensor: Hosted): void {
    const { type, block, view, isHalf } = tensor;
    // A getter of a later argument may have disposed of a resident tensor.
    const data = block ? block.view('a tensor of this call') : tensor.data;
    if (data && block?.kernels === this) {
      this.engine.setTensor(slot, type.code, true, block.address);
      return;
    }
    if (data?.length === 0) throw new TypeError('a buffer was detached while the arguments were read');
    const mayBeInPlace = data !== undefined && !view && !isHalf && !tensor.isFresh;
    const isResident = mayBeInPlace && this.heap.holds(data);
    if (data && view) this.#host.slots[slot] = { ...tensor, reader: this.#readerOf(data, view) };
    else this.#host.slots[slot] = block ? { type, data } : tensor;
    this.engine.setTensor(slot, type.code, isResident, mayBeInPlace ? data.byteOffset : 0);
  }

  /** Even in wasm memory they go through the host, since in place they would be read as a dense tensor's cells. */
  setCsrValues(slot: Slot, type: CellType, data: TypedArray): void {
    this.#host.slots[slot] = { type, data };
    this.engine.setTensor(slot, type.code, false, 0);
  }

  #readerOf(data: TypedArray, view: View): StridedReader {
    const bytes = slabBytes(view, data, (this.maxBytes - this.residentBytes) / 16);
    const slab = { address: this.engine.allocate(bytes) >>> 0, bytes };
    if (slab.address === 0) throw this.#outOfMemory();
    this.#slabs.push(slab);
    return new StridedReader(this.heap, this.engine.gatherItems, data, view, slab);
  }

  run(operation: Operation): void {
    let failure: Failure | undefined;
    this.#isRunning = true;
    try {
      failure = operation(this.engine);
      if (failure === Failure.WorkerLost) throw new Error('a worker trapped');
    } catch (error) {
      // The instance has been left half way through a call.
      this.#crash = error;
      this.#terminateWorkers?.();
      this.checkUsable();
      throw error;
    } finally {
      this.#isRunning = false;
    }
    if (this.#host.failure !== undefined) throw this.#host.failure;
    if (failure === Failure.OutOfMemory) throw this.#outOfMemory();
    if (failure === Failure.BadIndex) throw new BadIndex();
  }

  /** Lets go of everything that the current call has set. */
  endCall(): void {
    this.#host.clear();
    for (let slab = this.#slabs.pop(); slab; slab = this.#slabs.pop()) this.release(slab.address, slab.bytes);
    if (this.holdsCsr && this.isUsable) this.engine.clearSparse();
    this.holdsCsr = false;
  }
}
