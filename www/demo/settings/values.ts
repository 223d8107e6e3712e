// What a visitor can set, and how it is written in the URL.

export const GRID_SIDE = 6;
const OPERATIONS = ['max', 'min', 'avg', 'lp', 'median', 'mode'] as const;
const cores = navigator.hardwareConcurrency || 1;

/** The least and greatest value of each numeric setting. */
export const RANGES = {
  kernel: [1, 12],
  stride: [1, 8],
  padding: [0, 4],
  dilation: [1, 4],
  p: [1, 8],
  threads: [1, Math.max(2, Math.min(cores, 16))],
} as const;

export const DEFAULTS = {
  operation: 'max' as (typeof OPERATIONS)[number],
  kernel: 3,
  stride: 2,
  padding: 1,
  dilation: 1,
  ceilMode: false,
  relu: false,
  countIncludePad: false,
  p: 2,
  backward: false,
  csr: false,
  noise: false,
  threads: Math.min(cores, 8),
  grid: [
    [-3, -1, 0, 2, 0, 6],
    [-2, -4, 0, 0, 1, 0],
    [0, 3, 8, 0, 0, 4],
    [5, 0, 1, 2, 0, -2],
    [0, 0, 0, -1, 9, 0],
    [1, 7, 0, 0, 3, 0],
  ].flat(),
  /** The positions of the cells that are left out. */
  missing: [] as number[],
};

export type Settings = typeof DEFAULTS;

/** Median and mode sort their windows. They go forward only, and give no CSR result. */
export const sorts = (operation: Settings['operation']) => operation === 'median' || operation === 'mode';

export const summaryOf = ({ operation, kernel, stride, padding, dilation }: Settings) =>
  `${operation}, kernel ${kernel}, stride ${stride}, padding ${padding}${dilation > 1 ? `, dilation ${dilation}` : ''}`;

export const CELL_RULE = 'a number from -99 to 99, with at most two decimals';

/** The number that a visitor means, however their keyboard writes it, or undefined if no cell takes it. */
export function parseCell(text: string) {
  const plain = text.normalize('NFKC').trim().replace(/^[−–]/, '-').replace(',', '.');
  const value = Number(plain);
  // Adding 0 turns -0 into 0.
  return /^[-+]?(\d+\.?\d{0,2}|\.\d{1,2})$/.test(plain) && Math.abs(value) <= 99 ? value + 0 : undefined;
}

/** The value that `text` gives a setting, or undefined if that is not one of its values. */
export function parseSetting(name: keyof Settings, text: string) {
  if (name === 'operation') return OPERATIONS.find((operation) => operation === text);
  if (name === 'grid') {
    const cells = text.split('_').map(parseCell);
    return cells.length === GRID_SIDE ** 2 && cells.every((cell) => cell !== undefined) ? cells : undefined;
  }
  if (name === 'missing') {
    const given = text.split('_');
    return [...DEFAULTS.grid.keys()].filter((at) => given.includes(String(at)));
  }
  if (name in RANGES) {
    const [least, most] = RANGES[name as keyof typeof RANGES];
    return /^\d+$/.test(text) && Number(text) >= least && Number(text) <= most ? Number(text) : undefined;
  }
  return text === 'true';
}

const NAMES = Object.keys(DEFAULTS) as (keyof Settings)[];
// Unlike a comma, an underscore needs no escaping.
const textOf = (value: Settings[keyof Settings]) => (Array.isArray(value) ? value.join('_') : String(value));

/** A setting that is absent or bad takes its default, so that a damaged link still opens. */
export function fromQuery(query: string): Settings {
  const given = new URLSearchParams(query);
  const entries = NAMES.map((name) => [name, parseSetting(name, given.get(name) ?? '') ?? DEFAULTS[name]]);
  return Object.fromEntries(entries);
}

export function toQuery(settings: Settings) {
  const changed = NAMES.filter((name) => textOf(settings[name]) !== textOf(DEFAULTS[name]));
  return String(new URLSearchParams(changed.map((name) => [name, textOf(settings[name])])));
}
