// In the worker: holds the picture, pools it at full size, and makes the small views that the page shows.
import { crop, type Pooling } from 'wasm-pooling';
import { misfit } from '../settings/fit';
import { backward, type Call, forward, type Task } from '../settings/operation';
import { sorts } from '../settings/values';
import type { Point } from '../shared/dom';
import { clamp } from '../shared/numbers';
import { brightnessOf, type Pixels, type Rgba, readPixels, speckled, toHeatMap, toImage } from './pixels';
import { poolImage, type Race, race } from './race';
import { drawSample } from './sample';

const PREVIEW_SIDE = 600;
/** Coarser, since single winners look like noise from afar. */
const GRADIENT_PREVIEW_SIDE = 200;
/** Up to this size, each pixel of the gradient is several on the screen. */
const GRADIENT_PLAIN_SIDE = 64;
const DETAIL = { width: 48, height: 32 };

let picture: Rgba | undefined;
/** Kept, so that moving the magnifier does not pool again. */
let last: { pool: Pooling; task: Task; source: Rgba; x: Rgba; y: Pixels; dx?: Pixels } | undefined;
/** Kept, so that a camera's frames are not timed one by one. */
let lastRace: Race | undefined;

/** A picture that cannot be read leaves the earlier one in place. */
export function loadPicture(bitmap: ImageBitmap | 'sample', isNextFrame: boolean) {
  picture = bitmap === 'sample' ? drawSample() : readPixels(bitmap);
  if (!isNextFrame) last = undefined;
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
function gradientOf(pool: Pooling, call: Call, rgba: Rgba) {
  if (sorts(call.operation)) return undefined;
  const brightness = brightnessOf(rgba);
  return { ...brightness, data: backward(pool, call, brightness, forward(pool, call, brightness)).data };
}

/** The pixels that `share` of an axis covers, around `centre`. */
function span(centre: number, share: number, size: number): [number, number] {
  const length = clamp(Math.round(share * size), 1, size);
  const begin = clamp(Math.round(centre * size - length / 2), 0, size - length);
  return [begin, begin + length];
}

export function poolPicture(pool: Pooling, task: Task, aim: Point) {
  if (!picture) throw new Error('There is no picture yet.');
  const problem = misfit(task.window, 'picture', picture.width, picture.height);
  const isSameJob = JSON.stringify(last?.task) === JSON.stringify(task);
  const fresh = !isSameJob || last?.source !== picture;
  if (!isSameJob) lastRace = undefined;
  // Lets go of the earlier results first, which can be large.
  if (fresh) last = undefined;
  if (problem) return { problem };
  const x = last?.x ?? (task.noise ? speckled(picture) : picture);
  last ??= { pool, task, source: picture, x, y: poolImage(pool, task, x), dx: gradientOf(pool, task, x) };
  const { y, dx } = last;

  const [width, height] = [Math.min(1, DETAIL.width / x.width), Math.min(1, DETAIL.height / x.height)];
  const centre = { x: clamp(aim.x, width / 2, 1 - width / 2), y: clamp(aim.y, height / 2, 1 - height / 2) };
  // Shrinking for the screen is pooling too. It gives a crop, which is only a view, its own pixels.
  const whole = (image: Pixels) => pool.shrink(image, { fit: PREVIEW_SIDE }) as Pixels;
  const detail = (image: Pixels) =>
    whole(crop(image, [span(centre.y, height, image.height), span(centre.x, width, image.width)]));
  const views = (view: typeof whole, gradient?: Pixels) => ({
    input: toImage(view(x)),
    pooled: toImage(view(y), dimmingOf(task)),
    ...(gradient && { gradient: toHeatMap(gradient) }),
  });
  return {
    inputSize: [x.width, x.height],
    outputSize: [y.width, y.height],
    threads: pool.threads,
    region: { ...centre, width, height },
    whole: fresh ? views(whole, dx && gradientPreview(pool, dx, task.window.stride)) : undefined,
    detail: views(detail, dx && detail(dx)),
  };
}

/** Times the job that was last pooled, if it still stands. */
export function timePicture() {
  if (last) lastRace ??= race(last.pool, last.task, last.x, last.y);
  return lastRace;
}
