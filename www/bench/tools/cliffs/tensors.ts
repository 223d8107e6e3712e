// Random tensors, as source text.
import { cellCount } from '../../task';
import type { Dice } from './dice';

export const NOISE = 'const noise = (i) => Math.abs(Math.sin(i) * 43758.5453) % 1;';

export const FLOATS = { float32: 'Float32Array', float64: 'Float64Array' };
export const INTEGERS = {
  uint8: 'Uint8Array',
  int8: 'Int8Array',
  uint16: 'Uint16Array',
  int16: 'Int16Array',
  uint32: 'Uint32Array',
  int32: 'Int32Array',
};

/** The value of cell `i`. */
const ANY_VALUES = {
  noise: '100 * noise(i)',
  constant: '1',
  rising: 'i',
  falling: '-i',
  'mostly-zero': '+(noise(i) < 0.02)',
};

const floatValues = (type: string) => ({
  ...ANY_VALUES,
  signed: 'noise(i) - 0.5',
  nans: '(noise(i) < 0.2 ? NaN : 1)',
  infinities: '(noise(i) < 0.2 ? -Infinity : 1)',
  subnormal: `${type === FLOATS.float32 ? 1e-40 : 1e-310} * noise(i)`,
  huge: `${type === FLOATS.float32 ? 1e38 : 1e308} * noise(i)`,
  'all-magnitudes': `10 ** (${type === FLOATS.float32 ? 70 : 600} * (noise(i) - 0.5))`,
});

export const randomValues = (dice: Dice, type: string) =>
  dice.trait(Object.values(FLOATS).includes(type) ? floatValues(type) : ANY_VALUES);

export interface Geometry {
  shape: number[];
  layout: string;
  spatial: number[];
  /** The shape less its channels. */
  maskShape: number[];
}

/** Enough cells that the fixed cost of a call does not show, and few enough for thousands of calls. */
const CELLS = { least: 30_000, most: 300_000 };

export function randomGeometry(dice: Dice): Geometry {
  const axes = dice.trait({ '1d': 'W', '2d': 'HW', '3d': 'DHW' });
  const before = dice.trait({ 'channels-first': true, 'channels-last': false, 'no-channels': undefined });
  const channels = before === undefined ? 1 : dice.between(1, dice.chance(0.5) ? 5 : 600);
  const batch = dice.chance(0.6) ? 1 : dice.between(2, 200);
  let area = Math.ceil(dice.between(CELLS.least, CELLS.most) / channels / batch);
  const spatial = Array.from(axes, (_, axis) => {
    const left = axes.length - axis;
    const even = Math.round(area ** (1 / left));
    const size = left === 1 || dice.chance(0.7) ? even : dice.between(1, area);
    area = Math.ceil(area / size);
    return size;
  });
  const maskShape = [batch, ...spatial];
  if (before === undefined) return { shape: maskShape, layout: `N${axes}`, spatial, maskShape };
  return before
    ? { shape: [batch, channels, ...spatial], layout: `NC${axes}`, spatial, maskShape }
    : { shape: [...maskShape, channels], layout: `N${axes}C`, spatial, maskShape };
}

export const tensorSource = (type: string, shape: readonly number[], value: string, layout?: string) =>
  `{ data: new ${type}(${cellCount(shape)}).map((_, i) => ${value}), shape: [${shape.join(', ')}]${layout ? `, layout: '${layout}'` : ''} }`;
