// In the worker: times the library and a plain loop on one job, each from a plain array to a fresh plain array.
import type { Pooling } from 'wasm-pooling';
import { type Call, forward } from '../settings/operation';
import { timeCall } from '../shared/timing';
import type { Pixels, Rgba } from './pixels';
import { poolByLoop } from './plain-loop';

/** A loop that would take longer, as it can for minutes, is timed on a part of the rows. */
const PATIENCE_MS = 400;

/** Gives bytes that a canvas takes as they are, but for a norm, which can exceed a byte. */
export const poolImage = (pool: Pooling, call: Call, image: Rgba) =>
  forward<Pixels>(pool, call, image, ['avg', 'median'].includes(call.operation) ? { keepType: true } : {});

/** The share of the rows that the loop does within our patience. Finding it also warms the loop up. */
function affordableShare(picture: Rgba, call: Call) {
  for (let share = 1 / 256; share < 1; share *= 2) {
    const start = performance.now();
    poolByLoop(picture, call, share);
    if (performance.now() - start > PATIENCE_MS / 2) return share;
  }
  return 1;
}

function likeness({ operation }: Call, ours: Pixels['data'], loop: Pixels['data']) {
  const isWithin = (slack: number, share = 0) =>
    loop.every((level, at) => Math.abs(ours[at] - level) <= slack + share * level);
  if (operation === 'lp') return isWithin(0, 1e-5) && 'agree to five digits';
  if (isWithin(0)) return 'are equal, byte for byte';
  // Where alpha varies, the library may round a colour that is near a half the other way.
  return (
    operation === 'avg' && loop.some((level, at) => at % 4 === 3 && level < 255) && isWithin(1) && 'agree to one level'
  );
}

/** `y` is the library's result. */
export function race(pool: Pooling, call: Call, picture: Rgba, y: Pixels) {
  const wanted = affordableShare(picture, call);
  const { data, share } = poolByLoop(picture, call, wanted);
  const runners = [() => poolImage(pool, call, picture), () => poolByLoop(picture, call, wanted)];
  // In turns, so that a busy moment, as when the page loads, does not fall on one side alone.
  const deadline = performance.now() + PATIENCE_MS;
  const first = runners.map(timeCall);
  const [ms, partMs] =
    performance.now() > deadline ? first : runners.map((run, at) => Math.min(first[at], timeCall(run)));
  const isWhole = data.length === Math.round(share * y.data.length);
  return { ms, loopMs: partMs / share, share, likeness: isWhole && likeness(call, y.data, data) };
}

export type Race = ReturnType<typeof race>;
