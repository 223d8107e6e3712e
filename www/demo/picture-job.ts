// In the worker: holds the picture, pools it at full size, and makes the small views that the page shows.
import type { Pooling } from 'wasm-pooling';
import type { Point } from './dom';
import { misfit } from './fit';
import { clamp } from './numbers';
import { backward, type Call, forward } from './operation';
import { brightnessOf, crop, flatten, type Pixels, readPixels, toHeatMap, toImage } from './pixels';
import { timeDense } from './timing';

const PREVIEW_SIDE = 600;
/** Coarser, since single winners look like noise from afar. */
const GRADIENT_PREVIEW_SIDE = 200;
/** Up to this size, each pixel of the gradient is several on the screen. */
const GRADIENT_PLAIN_SIDE = 64;
const DETAIL = { width: 48, height: 32 };

let picture: { rgba: Pixels; brightness: ReturnType<typeof brightnessOf> } | undefined;
/** Kept, so that moving the magnifier does not pool again. */
let last: { pool: Pooling; key: string; result: ReturnType<typeof compute> } | undefined;

/** A picture that cannot be read leaves the earlier one in place. */
export function loadPicture(bitmap: ImageBitmap) {
  const rgba = readPixels(bitmap);
  const backdrop = flatten(rgba);
  picture = { rgba, brightness: brightnessOf(rgba) };
  last = undefined;
  return { backdrop };
}

/** Shrinking for the screen is pooling too. */
function preview(pool: Pooling, tensor: Pixels): Pixels {
  const size = tensor.shape.slice(1, 3);
  const scale = PREVIEW_SIDE / Math.max(...size);
  return scale >= 1 ? tensor : pool.avgPool(tensor, { outputSize: size.map((side) => Math.ceil(side * scale)) });
}

/** A gradient has a pattern that repeats with the stride. Blocks that hold whole repeats make no moiré of it. */
function gradientPreview(pool: Pooling, dx: Pixels, stride: number): Pixels {
  const size = dx.shape.slice(1, 3);
  if (Math.max(...size) <= GRADIENT_PLAIN_SIDE) return dx;
  const block = stride * Math.ceil(Math.max(...size) / GRADIENT_PREVIEW_SIDE / stride);
  return pool.avgPool(dx, { kernel: size.map((side) => Math.min(block, side)) });
}

/** What white becomes. A norm outgrows a byte, so it is dimmed by that of a white window. */
const whiteOf = ({ window, extra }: Call) => ('p' in extra && extra.p ? 255 * window.kernel ** (2 / extra.p) : 255);

function compute(pool: Pooling, call: Call, { rgba, brightness }: NonNullable<typeof picture>) {
  const { ms, y } = timeDense(pool, call, rgba);
  // Bytes have no gradient, so the map is that of the brightness.
  const dx = backward(pool, call, brightness, forward(pool, call, brightness));
  const views = (cut: (tensor: Pixels) => Pixels, cutGradient = cut) => ({
    input: toImage(cut(rgba)),
    pooled: toImage(cut(y), whiteOf(call)),
    gradient: toHeatMap(cutGradient(dx)),
  });
  return { ms, outputShape: y.shape, views };
}

export function poolPicture(pool: Pooling, call: Call, aim: Point) {
  if (!picture) throw new Error('There is no picture yet.');
  const inputShape = picture.rgba.shape;
  const problem = misfit(call.window, 'picture', inputShape[2], inputShape[1]);
  if (problem) {
    last = undefined;
    return { problem };
  }
  const key = JSON.stringify(call);
  const fresh = last?.pool !== pool || last.key !== key;
  if (!last || fresh) last = { pool, key, result: compute(pool, call, picture) };
  const { ms, outputShape, views } = last.result;

  const width = Math.min(1, DETAIL.width / inputShape[2]);
  const height = Math.min(1, DETAIL.height / inputShape[1]);
  const [x, y] = [clamp(aim.x, width / 2, 1 - width / 2), clamp(aim.y, height / 2, 1 - height / 2)];
  const region = { x, y, width, height };
  return {
    ms,
    inputShape,
    outputShape,
    threads: pool.threads,
    fallbackReason: pool.fallbackReason,
    region,
    whole: fresh
      ? views(
          (tensor) => preview(pool, tensor),
          (dx) => gradientPreview(pool, dx, call.window.stride),
        )
      : undefined,
    detail: views((tensor) => crop(tensor, region)),
  };
}
