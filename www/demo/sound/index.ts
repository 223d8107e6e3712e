// "On a sound": a waveform is the least and the greatest sample under each column of pixels.
import type { Pooling } from 'wasm-pooling';
import { byId, contextOf, setText } from '../shared/dom';
import { acceptFiles } from '../shared/files';
import { formatCount, formatMeasure } from '../shared/numbers';
import { decodeSound } from './file';
import { makeSampleSound, SAMPLE_RATE } from './sample';

const COLOURS = { max: '#ffb648', min: '#6ea2ff', average: '#ffffff' };
/** The part of its lane that the loudest sample reaches. */
const HEADROOM = 0.9;

const canvas = byId<HTMLCanvasElement>('waveform');

function draw(pool: Pooling, channels: Float32Array[]) {
  const samples = channels[0].length;
  const outputSize = Math.min(samples, Math.round(canvas.clientWidth * devicePixelRatio)) || 1;
  const lanes = channels.map((channel) => ({
    max: pool.maxPool(channel, { outputSize }).data,
    min: pool.minPool(channel, { outputSize }).data,
    average: pool.avgPool(channel, { outputSize }).data,
  }));
  const extremes = lanes.flatMap(({ max, min }) => [...max, ...min]).filter(Number.isFinite);
  const peak = extremes.reduce((greatest, level) => Math.max(greatest, Math.abs(level)), 0);

  Object.assign(canvas, { width: outputSize, height: Math.round(canvas.clientHeight * devicePixelRatio) });
  const pen = contextOf(canvas);
  const half = canvas.height / lanes.length / 2;
  for (const [lane, { max, min, average }] of lanes.entries()) {
    const rowOf = (level: number) => Math.round(half * (2 * lane + 1 - (HEADROOM * level) / (peak || 1)));
    for (let column = 0; column < outputSize; column++) {
      const [top, middle, bottom] = [max, average, min].map((levels) => rowOf(levels[column]));
      for (const [colour, from, to] of [
        [COLOURS.max, top, middle],
        [COLOURS.min, middle, bottom],
        [COLOURS.average, middle - devicePixelRatio / 2, middle + devicePixelRatio / 2],
      ] as const) {
        pen.fillStyle = colour;
        pen.fillRect(column, from, 1, to - from);
      }
    }
  }

  const each = channels.length > 1 ? ` in each of ${channels.length} channels` : '';
  setText(
    'sound-size',
    `${formatMeasure(samples / SAMPLE_RATE)} s · ${formatCount(samples)} samples at ${SAMPLE_RATE / 1000} kHz${each} · ${peak ? `peak ${formatMeasure(peak)}` : 'silent'}`,
  );
  setText('sound-columns', String(outputSize));
}

/** Files are taken at once, and drawn when the library has started. */
export function startSound(started: Promise<Pooling>) {
  let channels: Float32Array[] = [];
  let latest = 0;

  async function show(name: string, source: Float32Array[] | Promise<Float32Array[]>) {
    const turn = ++latest;
    setText('sound-file-error', '');
    const [decoded, pool] = await Promise.all([source, started]);
    if (turn !== latest) return;
    draw(pool, decoded);
    channels = decoded;
    setText('sound-name', name);
  }

  const useSample = () =>
    show('A sample, made by this page.', makeSampleSound()).catch((error: Error) =>
      setText('sound-file-error', error.message),
    );
  byId('use-sample-sound').addEventListener('click', useSample);
  acceptFiles('sound', (known) => show(known.file.name, decodeSound(known)));
  new ResizeObserver(async () => channels.length && draw(await started, channels)).observe(canvas);
  useSample();
}
