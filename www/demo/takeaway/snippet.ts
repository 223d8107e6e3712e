// Writes the program for the current settings, and what that program prints.
import type { Pooling } from 'wasm-pooling';
import { version } from '../../../package.json';
import { gridMisfit, maskOf, solve } from '../lesson/model';
import { callOf } from '../settings/operation';
import { GRID_SIDE, type Settings } from '../settings/values';

function rowsOf(values: number[]) {
  const width = Math.max(...values.map((value) => String(value).length));
  const cells = values.map((value) => `${String(value).padStart(width)},`);
  const rows = Array.from({ length: GRID_SIDE }, (_, row) => cells.slice(row * GRID_SIDE, (row + 1) * GRID_SIDE));
  return rows.map((row) => `  ${row.join(' ')}`).join('\n');
}

export function programFor(settings: Settings) {
  const { operation, window, extra } = callOf(settings);
  const options = Object.entries({ ...window, ...extra })
    .filter(([name, value]) => value && !(name === 'dilation' && value === 1))
    .map(([name, value]) => `${name}: ${value}`);
  const hasMask = settings.missing.length > 0;
  const mask = `
// Where the mask is 0, a cell is missing.
const present = new Uint8Array([
${rowsOf(maskOf(settings))}
]);
const mask = { data: present, shape: [${GRID_SIDE}, ${GRID_SIDE}] };`;
  if (hasMask) options.push('mask');
  const tensor = `{ data, shape: [1, 1, ${GRID_SIDE}, ${GRID_SIDE}] }`;
  const backward = `
const dy = { ...y, data: y.data.map((_, i) => i + 1) };
const dx = pool.${operation}PoolBackward(x, dy, options);`;

  return `// In a clone of wasm-pooling: npm pack
// Then, in your project:
// npm install path/to/wasm-pooling-${version}.tgz
// For Node, save this as pool.mjs.
import { Pooling${settings.csr ? ', toCsr' : ''} } from 'wasm-pooling';

const pool = await Pooling.create();
const data = new Float64Array([
${rowsOf(settings.grid)}
]);${hasMask ? mask : ''}
// The shape is batch, channels, height, width.
const x = ${settings.csr ? `toCsr(${tensor})` : tensor};
const options = { ${options.join(', ')} };
const y = pool.${operation}Pool(x, options);${settings.backward ? backward : ''}

const text = (t) => [...t.data].map((v) => +v.toFixed(2)).join(' ');
console.log('y:', text(y));${settings.backward ? `\nconsole.log('dx:', text(dx));` : ''}
`;
}

export function outputFor(pool: Pooling, settings: Settings) {
  const text = (values: number[]) => values.map((value) => +value.toFixed(2)).join(' ');
  const problem = gridMisfit(settings);
  if (problem) return `Only an error. ${problem}`;
  const { y, dx } = solve(pool, settings);
  return `y: ${text(y)}${settings.backward ? `\ndx: ${text(dx)}` : ''}`;
}
