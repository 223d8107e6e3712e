// The page's side of the worker that does the heavy work.

import type { Jobs } from './engine.entry';
import { setText } from './shared/dom';

interface Request {
  job: { name: keyof Jobs; args: unknown[] };
  resolve?(result: never): void;
  reject?(error: Error): void;
}

const SILENCE_MS = 2000;
const MOST_RESTARTS = 5;
const PATIENCE_MS = 1500;
const STALLED = 'Still waiting for the library to download. If this lasts, check the connection and reload the page.';

/** The worker answers in the order it was asked. */
const waiting: Request[] = [];
/** The job that gave the worker its picture, for a worker that takes its place. */
let pictureJob: Request['job'] | undefined;
let crash: Error | undefined;
let watchdog: number | undefined;
let impatience: number | undefined;
let restarts = 0;
let worker = spawn();

/** Tells both parts when the worker is long in getting its script or its wasm. */
function setDownloading(downloading: boolean) {
  const say = (text: string) => {
    for (const part of ['picture', 'sparse']) setText(`${part}-status`, text);
  };
  if (downloading) impatience ??= window.setTimeout(say, PATIENCE_MS, STALLED);
  else {
    clearTimeout(impatience);
    impatience = undefined;
    say('');
  }
}

function spawn() {
  setDownloading(true);
  const started = new Worker(new URL('./engine.entry.js', import.meta.url), { type: 'module' });
  return Object.assign(started, { onmessage: receive, onerror: giveUp });
}

function receive({ data }: MessageEvent) {
  clearTimeout(watchdog);
  setDownloading(data.starting === true);
  if ('starting' in data) {
    if (data.starting) watchdog = window.setTimeout(restart, SILENCE_MS);
    return;
  }
  const request = waiting.shift();
  if ('error' in data) return request?.reject?.(new Error(data.error));
  if (request?.job.name === 'loadPicture') keepPicture(request.job);
  else restarts = 0;
  request?.resolve?.(data.result as never);
}

function keepPicture(job: Request['job']) {
  const earlier = pictureJob?.args[0];
  // Photos are large, and camera frames come faster than they would be collected.
  if (job !== pictureJob && earlier instanceof ImageBitmap) earlier.close();
  pictureJob = job;
}

/** Firefox now and then deadlocks a worker that starts workers. Only the page can notice, by the silence. */
function restart() {
  worker.terminate();
  if (++restarts > MOST_RESTARTS) return giveUp();
  worker = spawn();
  if (pictureJob) waiting.unshift({ job: pictureJob });
  for (const { job } of waiting) worker.postMessage(job);
}

function giveUp() {
  setDownloading(false);
  crash = new Error('A part of this page did not download or could not run. Check the connection, and reload.');
  for (const { reject } of waiting.splice(0)) reject?.(crash);
}

export function ask<Name extends keyof Jobs>(name: Name, ...args: Parameters<Jobs[Name]>) {
  return new Promise<Awaited<ReturnType<Jobs[Name]>>>((resolve, reject) => {
    if (crash) return reject(crash);
    const job = { name, args };
    worker.postMessage(job);
    waiting.push({ job, resolve, reject });
  });
}
