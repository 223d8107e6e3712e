// The page's side of the workers. Each contender has its own, so none pays for another's garbage or blocks the page.
import type { Commands } from './contender.entry';
import { type OnWaiting, patiently } from './patience';
import { LIBRARY_NAMES } from './sets.mjs';
import { type Library, siteUrl, type Task } from './task';

export class Contender {
  readonly #worker = new Worker(siteUrl('bench/contender.entry.js'), { type: 'module' });
  #interrupt: ((reason: Error) => void) | undefined;
  /** A library fetches its files when it starts, or for its first task. */
  #hasItsFiles = false;

  constructor(
    readonly library: Library,
    readonly onWaiting?: OnWaiting,
  ) {}

  /** One command at a time: wait for each answer before the next. */
  ask<Name extends keyof Commands>(name: Name, ...args: Parameters<Commands[Name]>) {
    const answer = new Promise<Awaited<ReturnType<Commands[Name]>>>((resolve, reject) => {
      this.#interrupt = reject;
      this.#worker.onerror = (event) => reject(new Error(event.message || 'a worker of the benchmark did not load'));
      this.#worker.onmessage = ({ data }) => ('error' in data ? reject(new Error(data.error)) : resolve(data.value));
      this.#worker.postMessage({ name, args });
    });
    if (this.#hasItsFiles) return answer;
    this.#hasItsFiles = name === 'prepare';
    return patiently(LIBRARY_NAMES[this.library], answer, this.onWaiting);
  }

  stop() {
    this.#worker.terminate();
    const stopped = () => Promise.reject(new Error('the benchmark was stopped'));
    this.#interrupt?.(new Error('the benchmark was stopped'));
    this.ask = stopped;
  }
}

export interface ContenderInfo {
  library: Library;
  threadsAsked: number;
  threads: number;
  version?: string | undefined;
}

/** Starts each contender when it is first needed, so that a peer is downloaded only for a row that has it. */
export class Contenders {
  readonly #all = new Map<string, { contender: Contender; started: Promise<void>; task: Task }>();
  readonly #signal: AbortSignal | undefined;

  constructor(
    signal?: AbortSignal,
    readonly onWaiting?: OnWaiting,
  ) {
    this.#signal = signal;
    signal?.addEventListener('abort', () => this.stop());
  }

  async for(task: Task) {
    this.#signal?.throwIfAborted();
    // Two builds share a worker, and so a core: on a busy machine, cores differ by more than builds do.
    const key = `${task.library === 'other' ? 'ours' : task.library} ${task.threads}`;
    let entry = this.#all.get(key);
    if (!entry) {
      const contender = new Contender(task.library, this.onWaiting);
      entry = { contender, task, started: contender.ask('start', task.library, task.threads) };
      this.#all.set(key, entry);
    }
    await entry.started;
    return entry.contender;
  }

  /** Those that started, with the number of threads that each really has. */
  async describe() {
    const infos: ContenderInfo[] = [];
    for (const { contender, started, task } of this.#all.values()) {
      const info = await started.then(() => contender.ask('describe')).catch(() => undefined);
      if (info) infos.push({ library: task.library, threadsAsked: task.threads, ...info });
    }
    return infos;
  }

  stop() {
    for (const { contender } of this.#all.values()) contender.stop();
  }
}
