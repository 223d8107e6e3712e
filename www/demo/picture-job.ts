// In the worker: holds the picture, pools it at full size, and makes the small views that the page shows.
import type { Pooling } from 'wasm-pooling';
import type { Point } from './dom';
import { clamp } from './numbers';
import { backward, type Call, forward } from './operation';
import { brightnessOf, crop, type Pixels, readPixels, toHeatMap, toImage } from './pixels';
import { timeDense } from './timing';

const PREVIEW_SIDE = 600;
/** Coarser, since single winners look like noise from afar. */
const GRADIENT_PREVIEW_SIDE = 200;
const DETAIL = { width: 48, height: 32 };

let picture: { rgba: Pixels; brightness: ReturnType<typeof brightnessOf> } | undefined;
/** Kept, so that moving the magnifier does not pool again. */
let last: { pool: Pooling; key: string; result: ReturnType<typeof compute> } | undefined;

/** A picture that cannot be read leaves the earlier one in place. */
export async function loadPicture(source: Blob | ImageBitmap) {
  const rgba = readPixels(source instanceof Blob ? await createImageBitmap(source) : source);
  picture = { rgba, brightness: brightnessOf(rgba) };
  last = undefined;
}

/** Shrinking for the screen is pooling too. */
function preview(pool: Pooling, tensor: Pixels, longest: number): Pixels {
  const size = tensor.shape.slice(1, 3);
  const scale = longest / Math.max(...size);
  return scale >= 1 ? tensor : pool.avgPool(tensor, { outputSize: size.map((side) => Math.ceil(side * scale)) });
}

function compute(pool: Pooling, call: Call, { rgba, brightness }: NonNullable<typeof picture>) {
  const { ms, y } = timeDense(pool, call, rgba);
  // Bytes have no gradient, so the map is that of the brightness.
  const dx = backward(pool, call, brightness, forward(pool, call, brightness));
  // Alpha is 255 throughout the input, so its pooled value is what white has become.
  const white = pool.globalMaxPool(y).data[3] || 255;
  const views = (cut: (tensor: Pixels, longest: number) => Pixels) => ({
    input: toImage(cut(rgba, PREVIEW_SIDE)),
    pooled: toImage(cut(y, PREVIEW_SIDE), white),
    gradient: toHeatMap(cut(dx, GRADIENT_PREVIEW_SIDE)),
  });
  return { ms, outputShape: y.shape, views };
}

export function poolPicture(pool: Pooling, call: Call, aim: Point) {
  if (!picture) throw new Error('There is no picture yet.');
  const key = JSON.stringify(call);
  const fresh = last?.pool !== pool || last.key !== key;
  if (!last || fresh) last = { pool, key, result: compute(pool, call, picture) };
  const { ms, outputShape, views } = last.result;

  const inputShape = picture.rgba.shape;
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
    whole: fresh ? views((tensor, longest) => preview(pool, tensor, longest)) : undefined,
    detail: views((tensor) => crop(tensor, region)),
  };
}
