// "On a picture": shows what the worker made of the picture, and moves the magnifier.
import { CSS_GRADIENT } from './colour-scale';
import { ARROW_KEYS, byId, contextOf, type Point, pointIn, setText, setVariables } from './dom';
import { reportMisfit } from './drawer';
import { ask } from './engine';
import { clamp, formatMeasure, formatTime } from './numbers';
import { taskOf } from './operation';
import { startSources } from './picture-sources';
import { clearFigures, refresher } from './refresher';
import { settings, watch } from './store';

const KEY_STEP = 0.02;
/** So few pixels are shown as squares, not as a blur. */
const COARSE_SIDE = 64;
let aim: Point = { x: 0.5, y: 0.5 };

function paint(kind: 'whole' | 'detail', views: Record<string, ImageData> = {}) {
  for (const [name, image] of Object.entries(views)) {
    const canvas = Object.assign(byId<HTMLCanvasElement>(`${name}-${kind}`), {
      width: image.width,
      height: image.height,
    });
    canvas.classList.toggle('coarse', Math.max(image.width, image.height) <= COARSE_SIDE);
    contextOf(canvas).putImageData(image, 0, 0);
  }
}

const refresh = refresher('picture', async () => {
  const result = await ask('poolPicture', taskOf(settings), aim);
  reportMisfit('picture', result.problem ?? '');
  if (result.problem !== undefined) throw new Error(result.problem);
  const { region, inputShape, outputShape, ms, fallbackReason } = result;
  const [, height, width] = inputShape;
  paint('whole', result.whole);
  paint('detail', result.detail);
  setVariables(byId('views'), { ratio: width / height });
  for (const [name, share] of Object.entries(region))
    setVariables(byId('views'), { [`aim-${name}`]: `${share * 100}%` });
  setText('input-size', `${width} × ${height}`);
  setText('pooled-size', `${outputShape[2]} × ${outputShape[1]}`);
  setText('picture-time', formatTime(ms));
  setText('picture-throughput', formatMeasure((width * height) / ms / 1000));
  setText('picture-threads', String(result.threads));
  setText('fallback', fallbackReason ? `Running on fewer threads than asked for. ${fallbackReason}` : '');
});

function aimAt({ x, y }: Point = aim) {
  aim = { x: clamp(x, 0, 1), y: clamp(y, 0, 1) };
  return refresh();
}

export async function startPicture() {
  byId('colour-scale').style.background = CSS_GRADIENT;
  await startSources(aimAt);
  watch(() => {
    clearFigures('picture');
    refresh();
  }, taskOf);

  const frame = byId('aim');
  for (const type of ['pointerdown', 'pointermove'] as const)
    frame.addEventListener(type, (event) => aimAt(pointIn(frame, event)));
  frame.addEventListener('keydown', (event) => {
    const step = ARROW_KEYS[event.key];
    if (!step) return;
    event.preventDefault();
    aimAt({ x: aim.x + step.x * KEY_STEP, y: aim.y + step.y * KEY_STEP });
  });
}
