// The script of every worker. It imports nothing at run time, so bundlers can treat it as a plain asset.
import createGlue from '#glue/worker';
import { reasonOf } from './args/errors.js';
import { nodeModule } from './runtime/platform.js';
import { type Assignment, type Report, STACK_BYTES } from './runtime/workers.js';

const nodePort = nodeModule('node:worker_threads')?.parentPort;
const report = (message: Report) => (nodePort ?? (globalThis as unknown as Worker)).postMessage(message);

function work({ module, memory, lostFlag, receiver, builder }: Assignment): void {
  try {
    const glue = createGlue(module, memory);
    glue.start(new WebAssembly.Instance(module, glue.imports), STACK_BYTES);
    report({ running: true });
    // Serving ends only with a trap.
    if (receiver !== undefined) glue.serve(receiver);
    glue.buildPool(builder as number);
    report({ built: true });
  } catch (error) {
    // The caller may be waiting for this worker's task, and hears no message until it stops.
    Atomics.add(new Int32Array(memory.buffer, lostFlag, 1), 0, 1);
    report({ failure: reasonOf(error) });
  }
}

if (nodePort) nodePort.once('message', work);
else addEventListener('message', ({ data }) => work(data), { once: true });
