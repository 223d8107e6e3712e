// "On a picture": shows what the worker made of the picture, and moves the magnifier.

import { ask } from '../engine';
import { reportMisfit } from '../settings/drawer';
import { taskOf } from '../settings/operation';
import { settings, watch } from '../settings/store';
import { ARROW_KEYS, byId, contextOf, type Point, pointIn, setText, setVariables } from '../shared/dom';
import { clamp, formatMeasure } from '../shared/numbers';
import { showRace } from '../shared/race-bars';
import { clearFigures, refresher } from '../shared/refresher';
import { CSS_GRADIENT } from './colour-scale';
import type { Race } from './race';
import { startSources } from './sources';

const KEY_STEP = 0.02;
/** So few pixels are shown as squares, not as a blur. */
const COARSE_SIDE = 64;
const NO_THREADS = crossOriginIsolated
  ? 'The others did not download or could not start. Reload the page to try again.'
  : 'Browsers allow threads only on a site that sends the Cross-Origin-Opener-Policy and -Embedder-Policy headers.';
let aim: Point = { x: 0.5, y: 0.5 };

function paint(kind: 'whole' | 'detail', views: Record<string, ImageData> = {}) {
  for (const [name, image] of Object.entries(views)) {
    const { width, height } = image;
    const canvas = Object.assign(byId<HTMLCanvasElement>(`${name}-${kind}`), { width, height });
    canvas.classList.toggle('coarse', Math.max(width, height) <= COARSE_SIDE);
    contextOf(canvas).putImageData(image, 0, 0);
  }
}

function showTimes({ ms, loopMs, share, likeness }: Race) {
  const lead = showRace(['picture-time', 'The library', ms], ['loop-time', 'The loop', loopMs]);
  const estimate =
    share < 1 ? ` The loop ran on ${formatMeasure(100 * share)}% of the rows, and its time is scaled up.` : '';
  const check = likeness ? `The results ${likeness}.` : 'But their results differ, which is a fault.';
  setText('picture-verdict', `${lead}, with plain arrays in and out. ${check}${estimate}`);
}

const refresh = refresher('picture', async (isOutdated) => {
  const task = taskOf(settings);
  const { classList } = byId('picture');
  classList.add('pooling');
  const result = await ask('poolPicture', task, aim).finally(() => classList.remove('pooling'));
  reportMisfit('picture', result.problem ?? '');
  if (result.problem !== undefined) throw new Error(result.problem);
  const { region, inputSize, outputSize, threads } = result;
  paint('whole', result.whole);
  paint('detail', result.detail);
  setVariables(byId('views'), { ratio: inputSize[0] / inputSize[1] });
  for (const [name, share] of Object.entries(region))
    setVariables(byId('views'), { [`aim-${name}`]: `${share * 100}%` });
  setText('input-size', inputSize.join(' × '));
  setText('pooled-size', outputSize.join(' × '));
  setText('picture-threads', String(threads));
  setText('fallback', threads < task.threads ? `Running on fewer threads than asked for. ${NO_THREADS}` : '');

  // Timing takes far longer than pooling, so it waits until the visitor does.
  if (isOutdated()) return;
  const times = await ask('timePicture');
  if (times && !isOutdated()) showTimes(times);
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
