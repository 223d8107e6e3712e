// Random calls, as source text: what is timed is exactly what is printed.
import { outputShape } from 'wasm-pooling';
import { cellCount } from '../../task';
import { Dice } from './dice';
import { FLOATS, INTEGERS, NOISE, randomGeometry, randomValues, tensorSource } from './tensors';

export interface Call {
  /** Calls that share this are probably slow for one reason. */
  kind: string;
  traits: string[];
  /** Statements that make the arguments. */
  setUp: string[];
  /** The expression that is timed. */
  source: string;
  /** The names of the tensors whose cells it reads. */
  inputs: string[];
}

type Options = Record<string, unknown>;

const MOST_RESULT_CELLS = 2_000_000;

const WINDOWS: Record<string, (dice: Dice, spatial: number[]) => Options> = {
  small: (dice) => ({ kernel: dice.between(1, 7), stride: dice.between(1, 4), padding: 'same' }),
  tiled: (dice, spatial) => ({ kernel: spatial.map((size) => dice.between(1, size)), ceilMode: dice.chance(0.5) }),
  wide: (dice, spatial) => ({ kernel: spatial.map((size) => dice.between(1, 2 * size)), stride: 1, padding: 'same' }),
  strided(dice, spatial) {
    const kernel = spatial.map((size) => dice.between(1, size));
    return { kernel, stride: kernel.map((size) => dice.between(1, 2 * size)) };
  },
  dilated(dice, spatial) {
    const dilation = spatial.map((size) => dice.between(2, size + 1));
    const kernel = spatial.map((size, axis) => dice.between(2, 2 + Math.floor(size / dilation[axis])));
    return { kernel, dilation, stride: dice.between(1, 3), padding: 'same' };
  },
  padded: (dice, spatial) => ({
    kernel: dice.between(1, 15),
    stride: dice.between(1, 3),
    padding: spatial.map((size) => dice.between(7, size + 7)),
  }),
  adaptive: (dice, spatial) => ({ outputSize: spatial.map((size) => dice.between(1, size)) }),
  enlarging: (dice, spatial) => ({ outputSize: spatial.map((size) => dice.between(size, 3 * size)) }),
  global: () => ({ outputSize: 1 }),
};

/** The options that only this reduction has. */
const REDUCTIONS: Record<string, (dice: Dice, isForward: boolean) => Options> = {
  max: (dice) => (dice.chance(0.2) ? { relu: true } : {}),
  min: () => ({}),
  avg: (dice, isForward) =>
    dice.among([{}, {}, { countIncludePad: true }, { divisor: 1 }, isForward ? { keepType: true } : {}]),
  lp: (dice) => ({ p: dice.among([1, 2, 2, 3, 0.5, 2.5, 40]) }),
};

const METHODS = [
  ...Object.keys(REDUCTIONS).flatMap((name) => [`${name}Pool`, `${name}Pool`, `${name}PoolBackward`]),
  'maxPoolWithIndices',
  'minPoolWithIndices',
];

const optionsSource = (options: Options, ...names: string[]) => {
  const literal = (value: unknown) =>
    Number.isNaN(value) ? 'NaN' : JSON.stringify(value).replaceAll(',', ', ').replaceAll('"', "'");
  return `{ ${[...Object.entries(options).map(([name, value]) => `${name}: ${literal(value)}`), ...names].join(', ')} }`;
};

/** The call that `seed` stands for, unless its result would be too large to be quick. */
export function randomCall(seed: number): Call | undefined {
  const dice = new Dice(seed);
  const method = dice.among(METHODS);
  const isForward = !method.endsWith('Backward');
  const storage = dice.among(['dense', 'dense', 'dense', 'dense', 'csr-in', 'csr-in-out', 'csr-out']);
  const missing = dice.among(['', '', '', 'ignore', 'mask']);
  const type = dice.trait(isForward && dice.chance(0.4) ? INTEGERS : FLOATS);
  const values = randomValues(dice, type);
  const geometry = randomGeometry(dice);
  const windowKind = dice.among(Object.keys(WINDOWS));
  const window = WINDOWS[windowKind](dice, geometry.spatial);
  const pooledShape = outputShape(geometry, window);
  if (cellCount(pooledShape) > MOST_RESULT_CELLS) return undefined;

  const options = { ...window, ...REDUCTIONS[method.slice(0, method.indexOf('Pool'))](dice, isForward) };
  // The package refuses to sum such windows where they overlap, as nearly all of these do.
  if (options.divisor && (windowKind === 'adaptive' || windowKind === 'enlarging')) return undefined;
  if (missing === 'ignore') options.ignore = values.includes('NaN') ? NaN : dice.among([0, 1]);
  if (storage.endsWith('out')) options.sparse = true;
  const isCsr = storage.startsWith('csr-in');
  const thinned = isCsr ? `(noise(i + 0.5) < ${dice.among([0.02, 0.1, 0.5])} ? ${values} : 0)` : values;
  const x = tensorSource(type, geometry.shape, thinned, geometry.layout);
  const tensors = {
    x: isCsr ? `toCsr(${x})` : x,
    ...(!isForward && { dy: tensorSource(type, pooledShape, 'noise(i)') }),
    ...(missing === 'mask' && { mask: tensorSource('Uint8Array', geometry.maskShape, '+(noise(i + 0.25) < 0.7)') }),
  };
  const kind = [method, storage, windowKind, missing].filter(Boolean);
  return {
    kind: kind.join(' '),
    traits: [...kind, ...dice.traits],
    setUp: [NOISE, ...Object.entries(tensors).map(([name, source]) => `const ${name} = ${source};`)],
    source: `pool.${method}(x, ${isForward ? '' : 'dy, '}${optionsSource(options, ...(tensors.mask ? ['mask'] : []))})`,
    inputs: Object.keys(tensors),
  };
}
