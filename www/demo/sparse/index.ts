// "Sparse": a canvas to draw on, and the race between CSR and dense pooling.

import { ask } from '../engine';
import { taskOf } from '../settings/operation';
import { settings, watch } from '../settings/store';
import { sorts, summaryOf } from '../settings/values';
import { byId, contextOf, type Point, pointIn, setText } from '../shared/dom';
import { formatCount, formatMeasure } from '../shared/numbers';
import { showRace } from '../shared/race-bars';
import { clearFigures, refresher } from '../shared/refresher';

const [WIDTH, HEIGHT] = [4800, 2000];
const CELLS = WIDTH * HEIGHT;
const inked = new Set<number>();

// The canvas only pictures the tensor: it is smaller, and its lines are wide enough to see.
const canvas = byId<HTMLCanvasElement>('sketch');
const pen = Object.assign(contextOf(canvas), {
  strokeStyle: '#ffb648',
  lineWidth: 4,
  lineCap: 'round',
  lineJoin: 'round',
});

const refreshFigures = refresher('sparse', async (isOutdated) => {
  if (sorts(settings.operation))
    return setText('verdict', `The ${settings.operation} gives no CSR result. Choose another operation to race.`);
  const shape = [1, 1, HEIGHT, WIDTH];
  const { nonZeros, csrMs, denseMs } = await ask('poolSketch', taskOf(settings), shape, Int32Array.from(inked));
  if (isOutdated()) return;
  setText('density', `${formatMeasure((100 * nonZeros) / CELLS)}%`);
  const ink = `${formatCount(nonZeros)} of ${formatCount(CELLS)} cells hold ink.`;
  const lead = showRace(['csr-time', 'CSR', csrMs], ['dense-time', 'Dense', denseMs]);
  setText('verdict', `${ink} ${lead} for ${summaryOf(settings)}.`);
});

function refresh() {
  clearFigures('sparse');
  refreshFigures();
}

/** Inks a line of single cells, as far as it lies on the tensor. */
function ink(from: Point, to: Point) {
  const steps = Math.ceil(Math.hypot((to.x - from.x) * WIDTH, (to.y - from.y) * HEIGHT)) || 1;
  for (let step = 0; step <= steps; step++) {
    const column = Math.floor((from.x + ((to.x - from.x) * step) / steps) * WIDTH);
    const row = Math.floor((from.y + ((to.y - from.y) * step) / steps) * HEIGHT);
    if (column >= 0 && column < WIDTH && row >= 0 && row < HEIGHT) inked.add(row * WIDTH + column);
  }
}

function stroke(points: Point[]) {
  for (let at = 1; at < points.length; at++) ink(points[at - 1], points[at]);
  pen.beginPath();
  for (const { x, y } of points) pen.lineTo(x * canvas.width, y * canvas.height);
  pen.stroke();
  refresh();
}

/** A looping line that differs with `variant`, for a start and for those who have no pointer. */
function flourish(variant: number) {
  return Array.from({ length: 200 }, (_, step) => {
    const along = step / 199;
    const turn = along * Math.PI * (4 + (variant % 3)) + variant * 2.4;
    return { x: 0.22 + 0.56 * along + 0.08 * Math.sin(turn), y: 0.5 + (0.2 + 0.05 * (variant % 5)) * Math.cos(turn) };
  });
}

export function startSketch() {
  let tip: Point | undefined;
  const drawTo = (event: PointerEvent) => {
    if (!tip) return;
    const next = pointIn(canvas, event);
    // A line of no length leaves no dot.
    stroke([tip, { x: next.x + 1e-4, y: next.y }]);
    tip = next;
  };
  canvas.addEventListener('pointerdown', (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    canvas.setPointerCapture(event.pointerId);
    tip = pointIn(canvas, event);
    drawTo(event);
  });
  canvas.addEventListener('pointermove', (event) => event.isPrimary && drawTo(event));
  canvas.addEventListener('lostpointercapture', () => {
    tip = undefined;
  });

  let flourishes = 0;
  byId('add-stroke').addEventListener('click', () => stroke(flourish(++flourishes)));
  byId('clear').addEventListener('click', () => {
    inked.clear();
    pen.clearRect(0, 0, canvas.width, canvas.height);
    refresh();
  });
  stroke(flourish(flourishes));
  watch(refresh, taskOf);
}
