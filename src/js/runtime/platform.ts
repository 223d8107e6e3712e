// What differs between browsers and Node, for which Deno and Bun pass.

/** One of Node's own modules, or undefined elsewhere. An `import` of it would trouble bundlers. */
export const nodeModule = ((name: string) => globalThis.process?.getBuiltinModule?.(name)) as <
  Name extends keyof NodeModules,
>(
  name: Name,
) => NodeModules[Name] | undefined;

interface NodeModules {
  'node:buffer': typeof import('node:buffer');
  'node:fs/promises': typeof import('node:fs/promises');
  'node:os': typeof import('node:os');
  'node:url': typeof import('node:url');
  'node:worker_threads': typeof import('node:worker_threads');
}

/** Tells the class of a value from any realm: under Jest, `instanceof` fails for all that Node makes. */
export const tagOf = (value: unknown) => `${(value as Uint8Array | null)?.[Symbol.toStringTag]}`;

/** What to say if this is a version of Node that `nodeModule` gets nothing from. */
export function whyNodeIsUnfit(): string | undefined {
  const { process, Worker } = globalThis;
  if (process?.versions?.node && !process.getBuiltinModule && !Worker)
    return `Node ${process.versions.node} lacks process.getBuiltinModule. Use Node 20.16 or a later 20, or 22.3 or later`;
}

export const coreCount = (): number =>
  globalThis.navigator?.hardwareConcurrency ?? nodeModule('node:os')?.availableParallelism() ?? 1;

/** A relative address starts from the page, or in Node from the working folder. */
export function resolveUrl(address: string): URL {
  const paths = globalThis.location ? undefined : nodeModule('node:url');
  // One letter before the colon is a Windows drive.
  if (paths && !/^[a-z][a-z+.-]+:/i.test(address)) return new URL(paths.pathToFileURL(address).href);
  // A blob: address is no base, but holds the origin of the page that made it.
  return new URL(address, globalThis.document?.baseURI ?? globalThis.location?.href.replace(/^blob:/, ''));
}

/** A bundler may have turned a file into a data: URL, which is too long for a message. */
export const showAddress = ({ protocol, href }: URL) =>
  protocol === 'data:' ? 'that the bundler made into a data: URL' : href;

export async function readBytes(url: URL): Promise<BufferSource> {
  const files = url.protocol === 'file:' && nodeModule('node:fs/promises');
  if (files) return (await files.readFile(url)) as Uint8Array<ArrayBuffer>;
  const response = await fetch(url);
  if (!response.ok) throw new Error(`HTTP status ${response.status}`);
  return response.arrayBuffer();
}

/**
 * Deno and Bun have a `Worker` too, but only Node's kind lets a process end. A page in Electron has both, and only the
 * web's kind works there.
 */
const nodeThreads = () =>
  !(globalThis.Worker && ('document' in globalThis || 'importScripts' in globalThis)) &&
  nodeModule('node:worker_threads');

export const canStartWorkers = (): boolean => !!(nodeThreads() || globalThis.Worker);

export const canShareMemory = (): boolean =>
  globalThis.crossOriginIsolated !== false && typeof SharedArrayBuffer !== 'undefined';

export function whyNoThreads(): string | undefined {
  const isIsolated = canShareMemory();
  // The page's headers do not isolate a shared worker.
  if (!canStartWorkers() || (!isIsolated && 'SharedWorkerGlobalScope' in globalThis))
    return (
      whyNodeIsUnfit() ??
      'Threads cannot be started here, as in any shared worker, service worker or worklet. Create the pool on the page, or in a dedicated worker'
    );
  return isIsolated
    ? undefined
    : "Threads need SharedArrayBuffer, which a page has only if it is cross-origin isolated. Serve it from HTTPS or localhost with the headers 'Cross-Origin-Opener-Policy: same-origin' and 'Cross-Origin-Embedder-Policy: require-corp'";
}

export interface WorkerHandle {
  post(message: unknown, buffers?: ArrayBuffer[]): void;
  /** Makes Node wait for the worker again, until the next `settle`. */
  hold(): void;
  /** Called once the worker needs no watching. Node then does not wait for it. */
  settle(): void;
  terminate(): void;
}

/**
 * A worker's script must be of the page's origin. For one from elsewhere, this gives the text of a stand-in: a copy,
 * since WebKit lets an isolated worker import only what has a Cross-Origin-Resource-Policy.
 */
async function standIn(url: URL): Promise<string | undefined> {
  if (!/^https?:/.test(url.protocol) || (url.origin === globalThis.origin && !nodeThreads())) return;
  const text = await fetch(url)
    .then((response) => (response.ok ? response.text() : ''))
    .catch(() => '');
  // A script that imports others needs its own address.
  return text && !/\b(import|from)[\s(]*["'](\.*\/|https?:)/.test(text) ? text : `import ${JSON.stringify(url)};`;
}

/** Only Node tells that a worker has ended. */
type Spawn = (
  onMessage: (message: unknown) => void,
  onError: (reason: unknown) => void,
  onExit?: (reason: string) => void,
) => WorkerHandle;

/** Gives a function that starts one worker on the script at `url`. */
export async function workerSpawner(url: URL): Promise<Spawn> {
  const [node, text] = [nodeThreads(), await standIn(url)];
  return (onMessage, onError, onExit) => {
    if (node) {
      const script = text ? new URL(`data:text/javascript,${encodeURIComponent(text)}`) : url;
      // The flags of the main script, such as --input-type, do not suit this one.
      const worker = new node.Worker(script, { execArgv: [] });
      worker.on('message', onMessage).on('messageerror', onError).on('error', onError);
      worker.on('exit', (code) => onExit?.(`it ended with the code ${code}`));
      return {
        post: (message, buffers) => worker.postMessage(message, buffers),
        hold: () => worker.ref(),
        settle: () => worker.unref(),
        terminate: () => worker.terminate(),
      };
    }
    const blob = text && URL.createObjectURL(new Blob([text], { type: 'text/javascript' }));
    const worker = new Worker(blob || url, { type: 'module' });
    worker.onmessage = ({ data }) => onMessage(data);
    worker.onmessageerror = () => onError('its answer was lost');
    worker.onerror = (event) => {
      event.preventDefault();
      onError(event.message || 'it is missing, or blocked');
    };
    return {
      post: (message, buffers = []) => worker.postMessage(message, buffers),
      hold() {},
      settle: () => blob && URL.revokeObjectURL(blob),
      terminate: () => worker.terminate(),
    };
  };
}
