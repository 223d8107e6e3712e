// The problems of the benchmark.
import type { Problem } from './task';

export interface Case {
  name: string;
  problem: Problem;
}

type Window = Omit<Problem, 'shape'>;

export const windowOf = (op: Problem['op'], kernel: number, stride = kernel, padding = 0, dilation = 1): Window => ({
  op,
  kernel,
  stride,
  padding,
  dilation,
});

const named = (name: string, shape: number[], window: Window): Case => ({ name, problem: { shape, ...window } });

export const CNN = [
  named('ResNet stem', [1, 64, 112, 112], windowOf('max', 3, 2, 1)),
  named('ResNet stem, batch 8', [8, 64, 112, 112], windowOf('max', 3, 2, 1)),
  named('VGG', [1, 64, 224, 224], windowOf('max', 2)),
  named('LeNet batch', [64, 32, 32, 32], windowOf('max', 2)),
  named('DenseNet transition', [1, 512, 14, 14], windowOf('avg', 2)),
  named('Inception', [1, 192, 35, 35], windowOf('avg', 3, 1, 1)),
  named('YOLO SPPF', [1, 256, 20, 20], windowOf('max', 5, 1, 2)),
  named('ResNet head', [8, 2048, 7, 7], { ...windowOf('avg', 7), global: true }),
];

export const SPP = named('YOLO SPP', [1, 512, 19, 19], windowOf('max', 13, 1, 6));

export const imageFilters = (kernel: number) => [
  named(`Box filter ${kernel}`, [1, 1, 512, 512], windowOf('avg', kernel, 1, kernel >> 1)),
  named(`Dilation ${kernel}`, [1, 1, 512, 512], windowOf('max', kernel, 1, kernel >> 1)),
];

export const VOLUME = named('Volume, 3-D', [1, 32, 32, 64, 64], windowOf('max', 2));
export const TINY = named('Tiny', [1, 8, 8, 8], windowOf('max', 2));

export const OTHER = [
  named('Video frame, bytes', [1, 4, 1080, 1920], { ...windowOf('max', 2), bytes: true }),
  named('Audio, 1-D', [1, 64, 48000], windowOf('max', 4)),
  VOLUME,
  TINY,
];

const frame = (name: string, channels: number, window: Window) =>
  named(name, [1, channels, 1080, 1920], { ...window, bytes: true });

export const IMAGES = [
  frame('Shrink by 2, grey', 1, windowOf('avg', 2)),
  frame('Shrink by 2, RGB', 3, windowOf('avg', 2)),
  frame('Shrink by 2, RGBA', 4, windowOf('avg', 2)),
  frame('Shrink by 8, RGBA', 4, windowOf('avg', 8)),
  frame('Blur 15, RGBA', 4, { ...windowOf('avg', 15, 1, 7), countsPadding: true }),
  frame('Erode 3, RGBA', 4, windowOf('min', 3, 1, 1)),
  frame('Erode 15, grey', 1, windowOf('min', 15, 1, 7)),
];

/** Only the shape counts. */
export const TRAINING = named('Training step', [32, 1, 28, 28], windowOf('max', 3, 2, 1));

export const DENSITIES = [0.001, 0.01, 0.1, 0.5];

export const eventFrames = (density: number) => [
  named(`Events ${100 * density}%, max`, [8, 2, 720, 1280], { ...windowOf('max', 2), density }),
  named(`Events ${100 * density}%, average`, [8, 2, 720, 1280], { ...windowOf('avg', 3, 2, 1), density }),
];

/** Just over 1 GiB of float32. A tenth of it is still past any cache. */
export const GIBIBYTE = named('1 GiB', [1, 16, 4100, 4096], windowOf('max', 2));

/** The same problem with `factor` times the height, and as many entries if it is sparse. */
export function stretched(problem: Problem, factor: number): Problem {
  const shape = problem.shape.with(2, Math.round(problem.shape[2] * factor));
  return { ...problem, shape, ...(problem.density && { density: problem.density / factor }) };
}

const OP_NAMES = { max: 'max', min: 'min', avg: 'average' };

/** A problem in a few words, with its shape channels first. */
export function describe({ shape, op, kernel, stride, padding, global }: Problem) {
  const window = [
    `${OP_NAMES[op]} ${kernel}`,
    stride !== kernel && `stride ${stride}`,
    padding && `padding ${padding}`,
  ];
  return `${shape.join('×')}; ${global ? `global ${OP_NAMES[op]}` : window.filter(Boolean).join(', ')}`;
}

const SWEEP_CHANNELS = [1, 3, 4, 5, 17, 64];
/** Taken in turn. Their number shares no factor with the other lists, so each width meets every other setting. */
const SWEEP_WIDTHS = [7, 13, 28, 35, 57, 111, 224];
const SWEEP_CELLS = 100_000;

/** Every small window on odd shapes, to find the settings at which a kernel falls off a cliff. */
export function sweepCases() {
  const cases: Case[] = [];
  for (const op of ['max', 'avg'] as const)
    for (let kernel = 1; kernel <= 9; kernel++)
      for (const dilation of kernel > 1 ? [1, 2] : [1])
        for (let stride = 1; stride <= 4; stride++)
          for (const channels of SWEEP_CHANNELS) {
            const width = SWEEP_WIDTHS[cases.length % SWEEP_WIDTHS.length];
            const height = Math.min(width, Math.max(2 * kernel, Math.round(SWEEP_CELLS / channels / width)));
            const batch = Math.max(1, Math.round(SWEEP_CELLS / (channels * height * width)));
            const padding = ((kernel - 1) >> 1) * dilation;
            const name = `${op} k${kernel} s${stride} d${dilation} c${channels} w${width}`;
            cases.push(named(name, [batch, channels, height, width], windowOf(op, kernel, stride, padding, dilation)));
          }
  return cases;
}
