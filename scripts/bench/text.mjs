// A benchmark report as text for the terminal.
import { conditionsOf, LEGEND, notesOf, tablesOf } from '../../www/bench/tables.mjs';
import { judge } from './targets.mjs';

/** @typedef {import('./browser.mjs').Report} Report */
/** @typedef {import('../../www/bench/tables.mjs').Table} Table */

const WORD_COLUMNS = 2;
/** Only the worst rows of a long table, which is a sweep, are printed; `--json` keeps them all. */
const MOST_PRINTED_ROWS = 60;

/** @param {Report} report */
const heading = ({ browser, machine, cores, date }) =>
  `${[browser, machine, `${cores} cores`, date.slice(0, 10)].filter(Boolean).join(', ')}.`;

/** @param {Table} table */
export function alignedTable({ title, head, body }) {
  const leftOut = body.length - 1 - MOST_PRINTED_ROWS;
  const lines = [
    head,
    ...(leftOut > 0 ? body.toSpliced(MOST_PRINTED_ROWS, leftOut, [`… ${leftOut} better rows`]) : body),
  ];
  const widths = head.map((_, column) => Math.max(...lines.map((cells) => cells[column]?.length ?? 0)));
  const pad = (/** @type {string} */ cell, /** @type {number} */ column) =>
    column < WORD_COLUMNS ? cell.padEnd(widths[column]) : cell.padStart(widths[column]);
  return [title, ...lines.map((cells) => `  ${cells.map(pad).join('  ')}`)].join('\n');
}

/** @param {Report} report */
export function terminalText(report) {
  const judged = judge(report).filter(({ verdict }) => verdict !== 'not run');
  const targets = judged.flatMap(({ number, title, verdict, checks }) => [
    `${String(number).padStart(2)}. ${title}: ${verdict.toUpperCase()}`,
    ...checks.map((check) => `      ${check.verdict.padEnd(7)}  ${check.text}`),
  ]);
  return [
    [heading(report), ...conditionsOf(report)].join('\n'),
    LEGEND.join('\n'),
    ...tablesOf(report.rows).map(alignedTable),
    notesOf(report).join('\n'),
    targets.join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n');
}
