// One worker with a `Pooling` in it, which is asked one thing at a time.

import { reasonOf } from '../args/errors.js';
import { showAddress, type WorkerHandle, workerSpawner } from '../runtime/platform.js';
import type { Answer } from './messages.js';

/** How long the script may take to arrive. Counted in ticks, so that a long task on this thread costs only one. */
const START_TIMEOUT_SECONDS = 10;

export class Link {
  #worker: WorkerHandle | undefined;
  #isRunning = false;
  #waiting: [resolve: (value: unknown) => void, reject: (error: unknown) => void] | undefined;
  /** Why the worker has ended, if it has. */
  ended: Error | undefined;

  /** Starts the worker, and asks it the first thing. */
  open(url: URL, message: unknown): Promise<unknown> {
    const fail = (cause: unknown) =>
      this.end(
        new Error(
          this.#isRunning
            ? `The pool's worker died: ${reasonOf(cause)}`
            : `The worker script ${showAddress(url)} did not start: ${reasonOf(cause)}. Serve it with the page's isolation headers, allow it in the CSP's worker-src, or pass asyncWorkerUrl`,
          { cause },
        ),
      );
    let ticks = 0;
    const timer = setInterval(
      () => this.#isRunning || ++ticks < START_TIMEOUT_SECONDS || fail(`it did not answer within ${ticks} s`),
      1000,
    );
    workerSpawner(url)
      .then((spawn) => {
        if (this.ended) return;
        this.#worker = spawn((answer) => this.#receive(answer as Answer), fail, fail);
        this.#worker.post(message);
      })
      .catch(fail);
    return this.#answer().finally(() => clearInterval(timer));
  }

  ask(message: unknown, buffers: ArrayBuffer[]): Promise<unknown> {
    this.#worker?.post(message, buffers);
    this.#worker?.hold();
    return this.#answer();
  }

  #answer(): Promise<unknown> {
    return new Promise((...settlers) => {
      this.#waiting = settlers;
    });
  }

  #receive({ isRunning, value, error, isFatal }: Answer): void {
    this.#isRunning = true;
    if (isRunning) return;
    this.#worker?.settle();
    if (error) {
      const thrown = new ([TypeError, RangeError].find(({ name }) => name === error.name) ?? Error)(error.message);
      if (isFatal) this.end(thrown);
      this.#waiting?.[1](thrown);
    } else this.#waiting?.[0](value);
    this.#waiting = undefined;
  }

  /** Ends the worker, and with it those that it has started. What it was asked is rejected. */
  end(reason: Error): void {
    this.ended ??= reason;
    this.#worker?.settle();
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#waiting?.[1](reason);
  }
}
