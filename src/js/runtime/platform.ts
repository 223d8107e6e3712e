// What differs between browsers and Node.

/** One of Node's own modules, or undefined elsewhere. An `import` of it would trouble bundlers. */
export const nodeModule = ((name: string) => globalThis.process?.getBuiltinModule?.(name)) as <
  Name extends keyof NodeModules,
>(
  name: Name,
) => NodeModules[Name] | undefined;

interface NodeModules {
  'node:fs/promises': typeof import('node:fs/promises');
  'node:os': typeof import('node:os');
  'node:url': typeof import('node:url');
  'node:worker_threads': typeof import('node:worker_threads');
}

export const coreCount = (): number =>
  globalThis.navigator?.hardwareConcurrency ?? nodeModule('node:os')?.availableParallelism() ?? 1;

/** A relative address starts from the page, or in Node from the working folder. */
export function resolveUrl(address: string | URL): URL {
  const paths = globalThis.location ? undefined : nodeModule('node:url');
  // One letter before the colon is a Windows drive.
  if (paths && !/^[a-z][a-z+.-]+:/i.test(`${address}`)) return new URL(paths.pathToFileURL(`${address}`).href);
  return new URL(address, globalThis.document?.baseURI ?? globalThis.location?.href);
}

export async function readBytes(url: URL): Promise<BufferSource> {
  const files = url.protocol === 'file:' && nodeModule('node:fs/promises');
  if (files) return (await files.readFile(url)) as Uint8Array<ArrayBuffer>;
  const response = await fetch(url);
  if (!response.ok) throw new Error(`HTTP status ${response.status}`);
  return response.arrayBuffer();
}

export interface WorkerHandle {
  post(message: unknown): void;
  /** Called once the worker needs no watching. Node then does not wait for it. */
  settle(): void;
  terminate(): void;
}

export function spawnWorker(
  url: URL,
  onMessage: (message: unknown) => void,
  onError: (reason: string) => void,
): WorkerHandle {
  const node = typeof Worker === 'undefined' && nodeModule('node:worker_threads');
  if (node) {
    // The flags of the main script, such as --input-type, do not suit this one.
    const worker = new node.Worker(url, { execArgv: [] });
    worker.on('message', onMessage).on('error', (error) => onError(error.message));
    return {
      post: (message) => worker.postMessage(message),
      settle: () => worker.unref(),
      terminate: () => worker.terminate(),
    };
  }
  // A worker's script must be of the page's origin, but it may import one from elsewhere.
  const isForeign = /^https?:/.test(url.protocol) && url.origin !== globalThis.origin;
  const stub =
    isForeign && URL.createObjectURL(new Blob([`import ${JSON.stringify(url)};`], { type: 'text/javascript' }));
  const worker = new Worker(stub || url, { type: 'module' });
  worker.onmessage = ({ data }) => onMessage(data);
  worker.onerror = (event) => {
    event.preventDefault();
    onError(event.message || 'it is missing, or blocked');
  };
  return {
    post: (message) => worker.postMessage(message),
    settle: () => stub && URL.revokeObjectURL(stub),
    terminate: () => worker.terminate(),
  };
}
