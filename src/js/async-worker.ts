// The worker of an `AsyncPooling`. It holds the whole library and imports nothing, so bundlers can treat it as an asset.
import { Pooling } from './api/pooling.js';
import { type Fields, readFlag, reasonOf, wrongKind } from './args/errors.js';
import { readOptions } from './args/options.js';
import { STATE } from './args/tensor.js';
import type { Answer, Request, Start, Started } from './async/messages.js';
import { BESIDE_SCRIPT, type File } from './runtime/addresses.js';
import { Host } from './runtime/host.js';
import { nodeModule } from './runtime/platform.js';

type Methods = Record<string, (...args: unknown[]) => unknown>;

/** Members that deal in what cannot leave this thread. */
const LOCAL_MEMBERS = ['constructor', 'tensor', 'scope', 'dispose'];

const nodePort = nodeModule('node:worker_threads')?.parentPort;
const answer = (message: Answer, buffers: ArrayBuffer[] = []) =>
  (nodePort ?? (globalThis as unknown as Worker)).postMessage(message, buffers);

let pool: Pooling | undefined;

/** Checks and removes the option that the page has dealt with. */
function poolOptions(given: unknown): unknown {
  const { asyncWorkerUrl, ...options } = (given ?? {}) as Fields;
  if (asyncWorkerUrl === undefined) return given;
  if (typeof asyncWorkerUrl !== 'string') throw wrongKind('asyncWorkerUrl', asyncWorkerUrl, 'a string or a URL');
  return options;
}

async function start({ options, addresses, stopFlag }: Start): Promise<Started> {
  answer({ isRunning: true });
  for (const [file, address] of Object.entries(addresses)) BESIDE_SCRIPT[file as File] = () => new URL(address);
  Host.checkpoint = () => {
    if (stopFlag && Atomics.load(stopFlag, 0)) throw new Error('the call was aborted');
  };
  pool = await Pooling.create(poolOptions(options) as never);
  const methods = Object.entries(Object.getOwnPropertyDescriptors(Pooling.prototype))
    .filter(([name, { value }]) => value && !LOCAL_MEMBERS.includes(name))
    // Options come last, and a method without any still takes `signal` and `transfer`.
    .map(([name, { value }]): [string, number] => [name, Math.max(1, (value as () => void).length - 1)]);
  return { threads: pool.threads, fallbackReason: pool.fallbackReason, methods };
}

/** Checks and removes the options of a call that the page has dealt with. */
function callOptions({ signal, transfer, ...options }: Fields): Fields {
  if (signal !== undefined && signal !== null) throw wrongKind('signal', signal, 'an AbortSignal');
  readFlag('transfer', transfer);
  const refused = options.resident ? 'resident' : options.out !== undefined && 'out';
  if (refused) throw new TypeError(`AsyncPooling has no option '${refused}': its results are fresh and plain`);
  return options;
}

/** Gives the arguments back what they lost on the way, so that they get the errors that `Pooling` gives. */
function run({ method, args, fields, functions, detached }: Request): unknown {
  for (const [array, own] of fields) Object.assign(array, own);
  for (const [holder, key] of functions) Object.assign(holder, { [key]: () => {} });
  structuredClone(detached, { transfer: detached });
  if (args.at(-1)?.constructor === Object) args.push(callOptions(args.pop() as Fields));
  const { [method]: work } = pool as unknown as Methods;
  if (work.length < args.length) readOptions(method, args.at(-1), ['signal', 'transfer']);
  return work.apply(pool, args);
}

function buffersOf(result: unknown): ArrayBuffer[] {
  if (ArrayBuffer.isView(result)) return [result.buffer as ArrayBuffer];
  return typeof result === 'object' && result ? Object.values(result).flatMap(buffersOf) : [];
}

function fail(error: unknown): void {
  answer({ error: { name: (error as Error)?.name, message: reasonOf(error) }, isFatal: !pool?.[STATE]().isUsable });
}

async function serve(message: Start | Request): Promise<void> {
  try {
    const value = 'method' in message ? run(message) : await start(message);
    answer({ value }, [...new Set(buffersOf(value))]);
  } catch (error) {
    fail(error);
  }
}

if (nodePort) nodePort.on('message', serve).on('messageerror', fail);
else {
  addEventListener('message', ({ data }) => serve(data));
  addEventListener('messageerror', () => fail(new RangeError('out of memory for the arguments of this call')));
}
