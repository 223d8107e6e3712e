// In the worker: holds the picture, pools it at full size, and makes the small views that the page shows.
import type { Pooling } from 'wasm-pooling';
import { misfit } from '../settings/fit';
import { backward, type Call, forward, poolImage } from '../settings/operation';
import type { Point } from '../shared/dom';
import { clamp } from '../shared/numbers';
import { brightnessOf, crop, flatten, type Pixels, type Rgba, readPixels, toHeatMap, toImage } from './pixels';
import { type Race, race } from './race';

const PREVIEW_SIDE = 600;
/** Coarser, since single winners look like noise from afar. */
const GRADIENT_PREVIEW_SIDE = 200;
/** Up to this size, each pixel of the gradient is several on the screen. */
const GRADIENT_PLAIN_SIDE = 64;
const DETAIL = { width: 48, height: 32 };

let picture: Rgba | undefined;
/** Kept, so that moving the magnifier does not pool again. */
let last: { pool: Pooling; call: Call; x: Rgba; y: Pixels; dx: Pixels } | undefined;
/** Kept, so that a camera's frames are not timed one by one. */
let lastRace: Race | undefined;

/** A picture that cannot be read leaves the earlier one in place. */
export function loadPicture(bitmap: ImageBitmap, isNextFrame: boolean) {
  const rgba = readPixels(bitmap);
  const backdrop = flatten(rgba);
  picture = rgba;
  if (!isNextFrame) last = undefined;
  return { backdrop };
}

/** Shrinking for the screen is pooling too. */
function preview(pool: Pooling, image: Pixels): Pixels {
  const size = [image.height, image.width];
  const scale = PREVIEW_SIDE / Math.max(...size);
  if (scale >= 1) return image;
  return pool.avgPool(image, { outputSize: size.map((side) => Math.ceil(side * scale)), keepType: true });
}

/** A gradient has a pattern that repeats with the stride. Blocks that hold whole repeats make no moiré of it. */
function gradientPreview(pool: Pooling, dx: Pixels, stride: number): Pixels {
  const size = [dx.height, dx.width];
  if (Math.max(...size) <= GRADIENT_PLAIN_SIDE) return dx;
  const block = stride * Math.ceil(Math.max(...size) / GRADIENT_PREVIEW_SIDE / stride);
  return pool.avgPool(dx, { kernel: size.map((side) => Math.min(block, side)) });
}

/** A norm outgrows a byte, so it is dimmed until that of a white window is white. */
const dimmingOf = ({ window, extra }: Call) => (extra.p ? window.kernel ** (2 / extra.p) : 1);

/** Bytes have no gradient, so this is that of the brightness. */
function gradientOf(pool: Pooling, call: Call, rgba: Rgba): Pixels {
  const brightness = brightnessOf(rgba);
  return { ...brightness, data: backward(pool, call, brightness, forward(pool, call, brightness)).data };
}

export function poolPicture(pool: Pooling, call: Call, aim: Point) {
  if (!picture) throw new Error('There is no picture yet.');
  const problem = misfit(call.window, 'picture', picture.width, picture.height);
  if (problem) {
    last = undefined;
    return { problem };
  }
  const isSameJob = last?.pool === pool && JSON.stringify(last.call) === JSON.stringify(call);
  const fresh = !isSameJob || last?.x !== picture;
  if (!isSameJob) lastRace = undefined;
  if (!last || fresh) {
    // Lets go of the earlier results first, which can be large.
    last = undefined;
    last = { pool, call, x: picture, y: poolImage(pool, call, picture), dx: gradientOf(pool, call, picture) };
  }
  const { x, y, dx } = last;

  const [width, height] = [Math.min(1, DETAIL.width / x.width), Math.min(1, DETAIL.height / x.height)];
  const region = {
    x: clamp(aim.x, width / 2, 1 - width / 2),
    y: clamp(aim.y, height / 2, 1 - height / 2),
    width,
    height,
  };
  const views = (input: Pixels, pooled: Pixels, gradient: Pixels) => ({
    input: toImage(input),
    pooled: toImage(pooled, dimmingOf(call)),
    gradient: toHeatMap(gradient),
  });
  return {
    inputSize: [x.width, x.height],
    outputSize: [y.width, y.height],
    threads: pool.threads,
    fallbackReason: pool.fallbackReason,
    region,
    whole: fresh ? views(preview(pool, x), preview(pool, y), gradientPreview(pool, dx, call.window.stride)) : undefined,
    detail: views(crop(x, region), crop(y, region), crop(dx, region)),
  };
}

/** Times the job that was last pooled, if it still stands. */
export function timePicture() {
  if (!last) return undefined;
  lastRace ??= race(last.pool, last.call, last.x, last.y);
  return lastRace;
}
