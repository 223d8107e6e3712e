// The page's side of the worker that does the heavy work.
import type { Jobs } from './engine.entry';
import { callOf } from './operation';
import type { Settings } from './settings';

/** The settings that the worker's results depend on. */
export const taskOf = (settings: Settings) => ({ call: callOf(settings), threads: settings.threads });
export type Task = ReturnType<typeof taskOf>;

const worker = new Worker(new URL('./engine.entry.js', import.meta.url), { type: 'module' });
/** The worker answers in the order it was asked. */
const waiting: { resolve(result: never): void; reject(error: Error): void }[] = [];
let crash: Error | undefined;

worker.addEventListener('message', ({ data }) => {
  if ('error' in data) waiting.shift()?.reject(new Error(data.error));
  else waiting.shift()?.resolve(data.result as never);
});
worker.addEventListener('error', () => {
  crash = new Error('The worker that pools pictures could not run. Reload the page to try again.');
  for (const { reject } of waiting.splice(0)) reject(crash);
});

export function ask<Name extends keyof Jobs>(name: Name, ...args: Parameters<Jobs[Name]>) {
  return new Promise<Awaited<ReturnType<Jobs[Name]>>>((resolve, reject) => {
    if (crash) return reject(crash);
    worker.postMessage({ name, args }, { transfer: args.filter((arg) => arg instanceof ImageBitmap) });
    waiting.push({ resolve, reject });
  });
}
