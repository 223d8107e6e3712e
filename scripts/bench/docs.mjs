// Rewrites the docs' figures from a report. Each block lies between `<!-- figures: NAME -->` and `<!-- end -->`.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { peersOf } from '../../www/bench/tables.mjs';
import { announce, root, StepError } from '../toolchain/shell.mjs';
import { chartSvg } from './chart.mjs';
import { firefoxBlock, fullRunBlocks, sweepBlock } from './markdown.mjs';

/** @typedef {import('./browser.mjs').Report} Report */

const PAGES = ['README.md', join('docs', 'benchmarks.md')];
const BLOCK = /(<!-- figures: ([\w-]+) -->)[\s\S]*?(<!-- end -->)/g;

/** @param {string} reason */
const refusal = (reason) => new StepError(`The docs were left as they are: ${reason}.`);

/** A whole run in Chromium gives every block but two, which a sweep and a run in Firefox give. @param {Report} report */
function blocksOf(report) {
  const { rows, downloads, partialSets, browser, pace } = report;
  const { failed } = peersOf(rows);
  if (failed.length > 0) throw refusal(`${failed.join(' and ')} did not run on every row`);
  if (pace === 'quick') throw refusal('a quick run is too rough to quote');
  if (rows.some(({ set }) => partialSets.includes(set))) throw refusal('the run has only a part of a set');
  const isFirefox = /firefox/i.test(browser);
  if (isFirefox && pace === 'sweep') throw refusal('they quote the sweep in Chromium');
  if (isFirefox) return { firefox: firefoxBlock(report) };
  if (pace === 'sweep') return { sweep: sweepBlock(report) };
  if (partialSets.length > 0 || !downloads.some(({ bytes }) => bytes) || downloads.some(({ error }) => error))
    throw refusal('they need a whole run, download sizes included');
  return fullRunBlocks(report);
}

/** @param {Report} report @param {string} folder The project's. */
export function writeDocs(report, folder = root) {
  /** @type {Record<string, string | undefined>} */
  const blocks = blocksOf(report);
  const unused = new Set(Object.keys(blocks));
  const texts = PAGES.map((page) =>
    readFileSync(join(folder, page), 'utf8').replace(BLOCK, (whole, start, name, end) => {
      unused.delete(name);
      return blocks[name] ? `${start}\n\n${blocks[name]}\n\n${end}` : whole;
    }),
  );
  if (unused.size > 0) throw refusal(`no page has a place for the figures "${[...unused].join('", "')}"`);
  for (const [index, page] of PAGES.entries()) writeFileSync(join(folder, page), texts[index]);
  if (blocks.headline) writeFileSync(join(folder, 'docs', 'benchmarks.svg'), chartSvg(report));
  announce('Rewrote the figures. Check "Where it loses" in docs/benchmarks.md against them');
}
