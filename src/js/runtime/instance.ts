// One wasm instance: hands it checked tensors and numbers, and turns its failures into errors.

import type createGlue from '#glue/caller';
import { Failure, Slot } from '#glue/enums';
import { reasonOf } from '../args/errors.js';
import type { Missing } from '../args/missing.js';
import type { Reduction } from '../args/options.js';
import { batchOf, innerOf, outerOf } from '../args/shape.js';
import { forget, type Views } from '../args/tensor.js';
import type { Axis, Windows } from '../args/windows.js';
import { Heap } from './heap.js';
import { Host, type Hosted } from './host.js';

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

let abandoned: FinalizationRegistry<() => void> | undefined;

export class Kernels {
  readonly heap: Heap;
  #host: Host;
  /** The windows that the engine's plan now holds. */
  #windows: Windows | undefined;
  #terminateWorkers: (() => void) | undefined;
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
    this.#host = new Host(this.heap);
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
    this.latest = undefined;
    this.engine.probeStack(CALL_FRAMES);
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

  #outOfMemory(what: string): RangeError {
    const { byteLength } = this.heap.buffer;
    return new RangeError(
      `out of memory for ${what}: wasm memory has ${byteLength} bytes and may have ${this.maxBytes}, and live resident tensors hold ${this.residentBytes} bytes. Dispose of resident tensors, or raise maxMemoryBytes`,
    );
  }

  allocate(bytes: number): number {
    this.enter();
    const address = this.engine.allocate(bytes);
    if (address === 0) throw this.#outOfMemory(`${bytes} more bytes`);
    return address >>> 0;
  }

  release(address: number, bytes: number): void {
    if (!this.isUsable) return;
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
      case 'edges':
        throw new Error('not built yet');
      default:
        axis satisfies never;
    }
  }

  /** A view of wasm memory is used in place. */
  setTensor(slot: Slot, tensor: Hosted): void {
    const { type, block } = tensor;
    // A getter of a later argument may have disposed of a resident tensor, or made memory grow.
    const data = block ? block.view('a tensor of this call') : tensor.data;
    if (data && block?.kernels === this) {
      this.engine.setTensor(slot, type.code, true, block.address);
      return;
    }
    const isResident = data !== undefined && this.heap.holds(data);
    if (data?.length === 0) throw new TypeError('a buffer was detached while the arguments were read');
    if (!isResident) this.#host.slots[slot] = block ? { type, data } : tensor;
    this.engine.setTensor(slot, type.code, isResident, data?.byteOffset ?? 0);
  }

  run(operation: Operation): void {
    let failure: Failure | undefined;
    try {
      failure = operation(this.engine);
      if (failure === Failure.WorkerLost) throw new Error('a worker trapped');
    } catch (error) {
      // The instance has been left half way through a call.
      this.#crash = error;
      this.#terminateWorkers?.();
      this.checkUsable();
      throw error;
    }
    if (this.#host.failure !== undefined) throw this.#host.failure;
    if (failure === Failure.OutOfMemory) throw this.#outOfMemory('this call');
    if (failure === Failure.BadIndex) throw new BadIndex();
  }

  /** Lets go of everything that the current call has set. */
  endCall(): void {
    this.#host.clear();
    if (this.holdsCsr && this.isUsable) this.engine.clearSparse();
    this.holdsCsr = false;
  }
}
