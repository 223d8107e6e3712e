// The script of every worker. It imports nothing at run time, so bundlers can treat it as a plain asset.
import createGlue from '#glue/threads';
import { reasonOf } from './args/errors.js';
import { nodeModule } from './runtime/platform.js';
import type { Assignment, Report } from './runtime/workers.js';

const nodePort = nodeModule('node:worker_threads')?.parentPort;
const report = (message: Report) => (nodePort ?? (globalThis as unknown as Worker)).postMessage(message);

function work({ module, memory, lostFlag, receiver, builder }: Assignment): void {
  try {
    const wasm = createGlue().initSync({ module, memory, thread_stack_size: 256 << 10 });
    // Serving ends only with a trap.
    if (receiver !== undefined) wasm.wbg_rayon_start_worker(receiver);
    wasm.wbg_rayon_poolbuilder_build(builder as number);
    report({ built: true });
  } catch (error) {
    // The caller may be waiting for this worker's task, and hears no message until it stops.
    Atomics.store(new Int32Array(memory.buffer, lostFlag, 1), 0, 1);
    report({ failure: reasonOf(error) });
  }
}

if (nodePort) nodePort.once('message', work);
else addEventListener('message', ({ data }) => work(data), { once: true });
