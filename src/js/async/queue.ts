// Runs calls in order. They wait here and not in the worker, so that ending it loses only the one that runs.

import { canShareMemory } from '../runtime/platform.js';
import { Link } from './link.js';
import type { Request, Start, Started } from './messages.js';

interface Call {
  readonly message: [Request, ArrayBuffer[]];
  resolve(value: unknown): void;
  reject(reason: unknown): void;
}

/** How long an aborted call may take to stop or finish, before its worker is replaced. A new one costs about as much. */
const GRACE_MS = 100;

export class Queue {
  readonly #waiting = new Set<Call>();
  #running: Call | undefined;
  #isWorking = false;
  #link: Link | undefined;
  #stopFlag: Int32Array | undefined;
  #grace: ReturnType<typeof setTimeout> | undefined;
  /** What the latest worker said of its pool. */
  declare started: Started;
  /** What calls are rejected with, once the pool is disposed. */
  #disposed: Error | undefined;

  constructor(
    readonly url: URL,
    readonly start: Omit<Start, 'stopFlag'>,
  ) {}

  async open(): Promise<void> {
    this.#link = new Link();
    // Each worker has its own, since one that was ended may run on for a while.
    this.#stopFlag = canShareMemory() ? new Int32Array(new SharedArrayBuffer(4)) : undefined;
    this.started = (await this.#link.open(this.url, { ...this.start, stopFlag: this.#stopFlag })) as Started;
  }

  checkWanted(signal?: AbortSignal): void {
    if (this.#disposed) throw this.#disposed;
    if (signal?.aborted) throw signal.reason;
  }

  add(message: Call['message'], signal?: AbortSignal): Promise<unknown> {
    // A getter of an argument may have disposed of the pool, or aborted the call.
    this.checkWanted(signal);
    let abort: () => void;
    return new Promise((resolve, reject) => {
      const call = { message, resolve, reject };
      abort = () => this.#abort(call, signal?.reason);
      signal?.addEventListener('abort', abort);
      this.#waiting.add(call);
      if (!this.#isWorking) this.#work();
    }).finally(() => signal?.removeEventListener('abort', abort));
  }

  #abort(call: Call, reason: unknown): void {
    call.reject(reason);
    this.#waiting.delete(call);
    if (call !== this.#running) return;
    this.#stopFlag?.fill(1);
    this.#grace = setTimeout(() => {
      // The calls behind it are not to be rejected.
      this.#running = undefined;
      this.#link?.end(new Error());
    }, GRACE_MS);
  }

  async #work(): Promise<void> {
    this.#isWorking = true;
    // A set's iterator also gives what is added meanwhile.
    for (const call of this.#waiting) {
      this.#running = undefined;
      if (this.#link?.ended) await this.open().catch((error) => this.#rejectAll(error));
      if (!this.#waiting.delete(call)) continue;
      this.#running = call;
      this.#stopFlag?.fill(0);
      try {
        call.resolve(await this.#link?.ask(...call.message));
      } catch (error) {
        call.reject(error);
        if (this.#running && this.#link?.ended) this.#rejectAll(error);
      }
      clearTimeout(this.#grace);
    }
    this.#running = undefined;
    this.#isWorking = false;
  }

  #rejectAll(reason: unknown): void {
    for (const call of this.#waiting) call.reject(reason);
    this.#waiting.clear();
  }

  dispose(): void {
    this.#disposed ??= new TypeError('this pool has been disposed');
    this.#stopFlag?.fill(1);
    this.#rejectAll(this.#disposed);
    this.#link?.end(this.#disposed);
  }
}
