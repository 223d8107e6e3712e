// What the search for cliffs found, as text for the terminal.
import { formatNumber, formatRatio, geometricMean } from '../../www/bench/figures.mjs';

/** @typedef {Awaited<ReturnType<import('./browser.mjs').Tools['searchCliffs']>>} Search */
/** @typedef {import('../../www/bench/tools/cliffs/calls').Call} Call */

const MOST_KINDS = 8;

/** @param {string} title @param {Call} call */
const pasteable = (title, { traits, setUp, source }) =>
  [`// ${title}: ${traits.join(' ')}`, '{', ...[...setUp.slice(1), `${source};`].map((line) => `  ${line}`), '}'].join(
    '\n',
  );

/** The first of each kind. @template {Call} Each @param {Each[]} calls @param {(call: Each) => string} kindOf */
const firstOfKinds = (calls, kindOf) =>
  calls.filter((call, at) => calls.findIndex((other) => kindOf(other) === kindOf(call)) === at).slice(0, MOST_KINDS);

/** @param {string} title @param {Search['rows']} rows The slowest first. */
function ranking(title, rows) {
  if (rows.length === 0) return [];
  const usual = geometricMean(rows.map(({ nsPerCell }) => nsPerCell));
  const traits = [...new Set(rows.flatMap((row) => row.traits))]
    .map((trait) => ({
      trait,
      mean: geometricMean(rows.filter((row) => row.traits.includes(trait)).map(({ nsPerCell }) => nsPerCell)),
    }))
    .sort((a, b) => b.mean - a.mean)
    .slice(0, MOST_KINDS)
    .map(({ trait, mean }) => `${trait} ${formatRatio(mean / usual)}`);
  return [
    `// ${title}: ${rows.length} calls, at a mean of ${formatNumber(usual)} ns a cell.\n// The dearest traits: ${traits.join(', ')}.`,
    ...firstOfKinds(rows, ({ kind }) => kind).map((row) =>
      pasteable(`${formatNumber(row.nsPerCell)} ns a cell, ${formatNumber(row.ms)} ms`, row),
    ),
  ];
}

/** A program: it makes the worst call of each of the worst kinds. @param {Search} search */
export function cliffsText({ rows, failures }) {
  const isDense = (/** @type {Call} */ call) => call.traits.includes('dense');
  const start = [
    "import { Pooling, toCsr } from 'wasm-pooling';",
    'const pool = await Pooling.create({ threads: 1 });',
  ];
  return [
    [...start, (rows[0] ?? failures[0]).setUp[0]].join('\n'),
    ...ranking('Dense', rows.filter(isDense)),
    ...ranking(
      'CSR, whose cells are its entries',
      rows.filter((row) => !isDense(row)),
    ),
    ...(failures.length > 0 ? [`// ${failures.length} calls failed.`] : []),
    ...firstOfKinds(failures, ({ error }) => error.replace(/\d+/g, '')).map((call) => pasteable(call.error, call)),
  ].join('\n\n');
}
