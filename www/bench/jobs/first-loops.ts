// A sweep of ordinary calls, each against the loop that comes to a user's mind first.
import type { Pooling } from 'wasm-pooling';
import { filled, randomBits } from '../random';
import { defineJob } from './job';

/** Each with its least and greatest value, and the type of its average. */
const TYPES = {
  uint8: [Uint8Array, 0, 255, Float32Array],
  int8: [Int8Array, -128, 127, Float32Array],
  uint16: [Uint16Array, 0, 65535, Float32Array],
  int16: [Int16Array, -32768, 32767, Float32Array],
  uint32: [Uint32Array, 0, 2 ** 32 - 1, Float64Array],
  int32: [Int32Array, -(2 ** 31), 2 ** 31 - 1, Float64Array],
  float32: [Float32Array, -Infinity, Infinity, Float32Array],
  float64: [Float64Array, -Infinity, Infinity, Float64Array],
} as const;

const CALLS = {
  max: 'maxPool',
  min: 'minPool',
  argmax: 'maxPoolWithIndices',
  argmin: 'minPoolWithIndices',
  average: 'avgPool',
  'average with keepType': 'avgPool',
} as const;

const MISSING = ['', 'ignore', 'mask'] as const;

/** Taken in turn. Their number shares no factor with the other lists, so each meets every type, call and kind of gap. */
const GRIDS = [
  { name: 'signal by 12', space: [2_400_000], channels: 1, kernel: [12] },
  { name: 'signal by 800', space: [2_400_000], channels: 1, kernel: [800] },
  { name: 'stereo by 500', space: [1_200_000], channels: 2, kernel: [500] },
  { name: 'raster by 2', space: [1200, 1800], channels: 1, kernel: [2, 2] },
  { name: 'raster by 10', space: [1200, 1800], channels: 1, kernel: [10, 10] },
  { name: 'RGB by 3', space: [720, 1080], channels: 3, kernel: [3, 3] },
  { name: 'whole raster', space: [1200, 1800], channels: 1, kernel: [1200, 1800] },
];

interface Choice {
  type: keyof typeof TYPES;
  call: keyof typeof CALLS;
  missing: (typeof MISSING)[number];
  grid: (typeof GRIDS)[number];
}

const isFloat = (type: Choice['type']) => type.startsWith('float');
const gapValue = (type: Choice['type']) => (isFloat(type) ? NaN : 0);

/** Gaps come in runs, as in real data, so that the loop's branches are mostly foreseen. */
const [GAP, GAP_PERIOD] = [40, 331];

/** Every type holds these, and none is an end of its range. */
let levels: Uint8Array | undefined;

function inputOf({ type, missing, grid: { space, channels } }: Choice) {
  levels ??= filled(new Uint8Array(2_400_000), (at) => 1 + (randomBits(at, 1) % 126));
  const pixels = space.reduce((product, size) => product * size);
  const data = new TYPES[type][0](pixels * channels);
  data.set(levels.subarray(0, data.length));
  const mask = new Uint8Array(pixels).fill(1);
  for (let start = GAP; start < pixels; start += GAP_PERIOD) {
    mask.fill(0, start, start + GAP);
    if (missing === 'ignore') data.fill(gapValue(type), start * channels, (start + GAP) * channels);
  }
  return { data, mask };
}

type Input = ReturnType<typeof inputOf>;

function poolBy(pool: Pooling, { type, call, missing, grid: { space, channels, kernel } }: Choice, input: Input) {
  const axes = space.length === 1 ? 'W' : 'HW';
  const x =
    channels === 1
      ? ({ data: input.data, shape: space, layout: axes } as const)
      : ({ data: input.data, shape: [...space, channels], layout: `${axes}C` } as const);
  const options = {
    kernel,
    ...(missing === 'ignore' && { ignore: gapValue(type) }),
    ...(missing === 'mask' && { mask: { data: input.mask, shape: space } }),
  };
  const method = CALLS[call];
  if (method === 'avgPool') return [pool.avgPool(x, { ...options, keepType: call !== 'average' }).data];
  if (method === 'maxPool' || method === 'minPool') return [pool[method](x, options).data];
  const { values, indices } = pool[method](x, options);
  return [values.data, indices.data];
}

/** What a loop does before a window, for each cell that is present, and after the window. */
function stepsOf({ type, call, missing }: Choice) {
  const [, least, greatest] = TYPES[type];
  if (CALLS[call] === 'avgPool') {
    const mean = call === 'average' ? 'sum / count' : 'Math.round(sum / count)';
    const empty = missing === 'ignore' ? gapValue(type) : 0;
    return ['let sum = 0, count = 0;', 'sum += value; count++;', `out[next] = count ? ${mean} : ${empty};`];
  }
  const [start, beats] = call.endsWith('max') ? [least, '>'] : [greatest, '<'];
  const store = `out[next] = ${missing === 'ignore' ? `best === ${start} ? ${gapValue(type)} : best` : 'best'};`;
  return call.startsWith('arg')
    ? [
        `let best = ${start}, winner = -1;`,
        `if (value ${beats} best) { best = value; winner = pixel; }`,
        `${store} winners[next] = winner;`,
      ]
    : [`let best = ${start};`, `if (value ${beats} best) best = value;`, store];
}

/** Compiled from text, so that it sees one type and constant sizes, as a loop that was written for one job does. */
function compileLoop(choice: Choice) {
  const { type, call, missing, grid } = choice;
  const [[height, width], [down, across]] = [grid.space, grid.kernel].map((sizes) => [1, ...sizes].slice(-2));
  const outputs = (height / down) * (width / across) * grid.channels;
  const isPresent = { '': 'true', ignore: isFloat(type) ? 'value === value' : 'value !== 0', mask: 'mask[pixel]' };
  const [before, each, after] = stepsOf(choice);
  const hasWinners = call.startsWith('arg');
  // The type's name ends the text, because engines share one compiled function between equal texts.
  const source = `
    const out = new ${TYPES[type][call === 'average' ? 3 : 0].name}(${outputs});
    const winners = new Int32Array(${hasWinners ? outputs : 0});
    let next = 0;
    for (let y = 0; y < ${height}; y += ${down})
      for (let x = 0; x < ${width}; x += ${across})
        for (let channel = 0; channel < ${grid.channels}; channel++, next++) {
          ${before}
          for (let row = 0; row < ${down}; row++)
            for (let column = 0; column < ${across}; column++) {
              const pixel = (y + row) * ${width} + x + column;
              const value = data[pixel * ${grid.channels} + channel];
              if (${isPresent[missing]}) { ${each} }
            }
          ${after}
        }
    return ${hasWinners ? '[out, winners]' : '[out]'}; // ${type}`;
  return new Function('{ data, mask }', source) as (input: Input) => ArrayLike<number>[];
}

function jobFor(choice: Choice) {
  const { type, call, missing, grid } = choice;
  let loop: ReturnType<typeof compileLoop> | undefined;
  return defineJob({
    name: [`${call} of ${type}`, grid.name, missing].filter(Boolean).join(', '),
    about: [...grid.space, grid.channels].join('×'),
    tolerance: call === 'average' ? 1e-3 : 0,
    input: () => inputOf(choice),
    ours: (pool, input) => poolBy(pool, choice, input),
    loop(input) {
      loop ??= compileLoop(choice);
      return loop(input);
    },
  });
}

const keysOf = <Table extends object>(table: Table) => Object.keys(table) as (keyof Table)[];

export const firstLoops = keysOf(TYPES)
  .flatMap((type) => keysOf(CALLS).flatMap((call) => MISSING.map((missing) => ({ type, call, missing }))))
  .filter(({ type, call }) => !(isFloat(type) && call === 'average with keepType'))
  .map((choice, at) => jobFor({ ...choice, grid: GRIDS[at % GRIDS.length] }));
