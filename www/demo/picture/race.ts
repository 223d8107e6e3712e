// In the worker: times the library and a plain loop on one job, each from a plain array to a fresh plain array.
import type { Pooling } from 'wasm-pooling';
import { type Call, poolImage } from '../settings/operation';
import { timeCall } from '../shared/timing';
import type { Pixels, Rgba } from './pixels';
import { poolByLoop } from './plain-loop';

/** A loop that would take longer, as it can for minutes, is timed on a part of the rows. */
const PATIENCE_MS = 400;
const ROUNDS = 2;
/** Norms are rounded to float32 along the way. For bytes, this leaves no room. */
const TOLERANCE = 1e-5;

/** The share of the rows that the loop does within our patience. Finding it also warms the loop up. */
function affordableShare(picture: Rgba, call: Call) {
  for (let share = 1 / 256; share < 1; share *= 2) {
    const start = performance.now();
    poolByLoop(picture, call, share);
    if (performance.now() - start > PATIENCE_MS / 2) return share;
  }
  return 1;
}

function agree(ours: Pixels['data'], loop: Pixels['data']) {
  for (let at = 0; at < loop.length; at++) if (!(Math.abs(ours[at] - loop[at]) <= TOLERANCE * loop[at])) return false;
  return true;
}

/** `y` is the library's result. */
export function race(pool: Pooling, call: Call, picture: Rgba, y: Pixels) {
  const wanted = affordableShare(picture, call);
  const { data, share } = poolByLoop(picture, call, wanted);
  let [ms, loopMs] = [Infinity, Infinity];
  // In turns, so that a busy moment, as when the page loads, does not fall on one side alone.
  const deadline = performance.now() + PATIENCE_MS;
  for (let round = 0; round === 0 || (round < ROUNDS && performance.now() < deadline); round++) {
    ms = Math.min(
      ms,
      timeCall(() => poolImage(pool, call, picture)),
    );
    loopMs = Math.min(loopMs, timeCall(() => poolByLoop(picture, call, wanted)) / share);
  }
  return { ms, loopMs, share, agrees: data.length === Math.round(share * y.data.length) && agree(y.data, data) };
}

export type Race = ReturnType<typeof race>;
