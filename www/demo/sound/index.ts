// "On a sound": a waveform is the least and the greatest sample under each column of pixels, and their rms.
import type { Pooling } from 'wasm-pooling';
import { byId, contextOf, setText } from '../shared/dom';
import { explain } from '../shared/failures';
import { acceptFiles } from '../shared/files';
import { formatCount, formatMeasure } from '../shared/numbers';
import { decodeSound, SHORTEN } from './file';
import { makeSampleSound, type Sound } from './sample';

const COLOURS = { extremes: '#6ea2ff', rms: '#ffb648' };
/** The part of its lane that the loudest sample reaches. */
const HEADROOM = 0.9;

const canvas = byId<HTMLCanvasElement>('waveform');

function draw(pool: Pooling, { channels, rate, isResampled }: Sound) {
  const samples = channels[0].length;
  const bins = Math.min(samples, Math.round(canvas.clientWidth * devicePixelRatio)) || 1;
  const lanes = channels.map((channel) => pool.statsPool(channel, { bins, stats: ['min', 'max', 'rms'] }));
  const extremes = lanes.flatMap(({ max, min }) => [...max.data, ...min.data]).filter(Number.isFinite);
  const peak = extremes.reduce((greatest, level) => Math.max(greatest, Math.abs(level)), 0);

  Object.assign(canvas, { width: bins, height: Math.round(canvas.clientHeight * devicePixelRatio) });
  const pen = contextOf(canvas);
  for (const [lane, { min, max, rms }] of lanes.entries()) {
    const rowOf = (level: number) =>
      Math.round((canvas.height / lanes.length) * (lane + 0.5 - (HEADROOM * level) / 2 / (peak || 1)));
    const bar = (colour: string, column: number, low: number, high: number) =>
      Object.assign(pen, { fillStyle: colour }).fillRect(column, rowOf(high), 1, rowOf(low) - rowOf(high) + 1);
    for (const [column, level] of rms.data.entries()) {
      const [low, high] = [min.data[column], max.data[column]];
      bar(COLOURS.extremes, column, low, high);
      bar(COLOURS.rms, column, Math.max(low, -level), Math.min(high, level));
    }
  }

  const each = channels.length > 1 ? ` in each of ${channels.length} channels` : '';
  const count = `${formatCount(samples)} sample${samples > 1 ? 's' : ''}${each}`;
  const size = `${count}${isResampled ? ', resampled to' : ' at'} ${rate / 1000} kHz`;
  setText(
    'sound-size',
    `${formatMeasure(samples / rate)} s · ${size} · ${peak ? `peak ${formatMeasure(peak)}` : 'silent'}`,
  );
  setText('sound-columns', String(bins));
}

/** Files are taken at once, and drawn when the library has started. */
export function startSound(started: Promise<Pooling>) {
  let shown: Sound | undefined;
  let latest = 0;

  async function show(name: string, source: Sound | Promise<Sound>) {
    const turn = ++latest;
    setText('sound-file-error', '');
    try {
      const [sound, pool] = await Promise.all([source, started]);
      if (turn !== latest) return;
      draw(pool, sound);
      shown = sound;
      setText('sound-name', name);
    } catch (failure) {
      if (turn === latest) setText('sound-file-error', explain(failure, SHORTEN));
    }
  }

  const useSample = () => show('A sample, made by this page.', makeSampleSound());
  byId('use-sample-sound').addEventListener('click', useSample);
  acceptFiles('sound', (known) => show(known.file.name, decodeSound(known)));
  new ResizeObserver(async () => shown && draw(await started, shown)).observe(canvas);
  useSample();
}
