// One panel of bars for each set. They are elements, not a drawing, so that they reflow and can be read aloud.
import { element, setVariables } from '../demo/shared/dom';
import type { Download } from './download';
import {
  fastestMs,
  formatKilobytes,
  formatNumber,
  formatRatio,
  geometricMean,
  headlineOf,
  msOf,
  quoted,
  worstFirst,
} from './figures.mjs';
import type { MeasuredRow } from './run';
import { ratioScale } from './scale.mjs';
import { LIBRARY_NAMES, type SetName } from './sets.mjs';
import { bySet, capitalised, peersOf, rivalName } from './tables.mjs';

const ROWS_OF_A_SWEEP = 8;

type Scale = ReturnType<typeof ratioScale>;

function plot({ ticks, at }: Scale, labelled: boolean) {
  const box = element('div', labelled ? 'plot axis' : 'plot');
  for (const tick of ticks) {
    const mark = element('span', tick === 1 ? 'tick even' : 'tick', labelled ? `${tick}×` : '');
    setVariables(mark, { from: at(tick) });
    box.append(mark);
  }
  return box;
}

function bar(from: number, to: number, value: string, layout = '') {
  const shape = element('div', `bar ${layout}`);
  setVariables(shape, { from, to });
  shape.append(element('span', 'visually-hidden', layout), element('span', 'value', value));
  return shape;
}

/** It starts at 1×, so a loss points left. */
function ratioBar(row: MeasuredRow, { at }: Scale) {
  const ratio = headlineOf(row);
  const value = ratio ? formatRatio(ratio) : quoted(row).ms ? 'no peer' : 'failed';
  return bar(at(Math.min(1, ratio || 1)), at(Math.max(1, ratio || 1)), value, row.layout);
}

function labelledLine(content: HTMLElement, name = '', detail = '') {
  const label = element('span', '', name);
  label.append(element('small', '', detail));
  const line = element('div', 'case');
  line.append(label, content);
  return line;
}

function headline(figure: string, words: string) {
  const line = element('p', 'headline muted');
  line.append(element('b', '', figure), ` ${words}`);
  return line;
}

function layoutLegend() {
  const legend = element('p', 'legend muted');
  legend.append(element('span', 'NCHW', 'Channels first (NCHW)'), element('span', 'NHWC', 'Channels last (NHWC)'));
  return legend;
}

/** Names whom the figure is against, and whom it should have been against too. */
function summary(rows: MeasuredRow[], isFinished: boolean) {
  if (!isFinished) return [headline('No average', 'until every row has run')];
  const mean = geometricMean(rows.map(headlineOf));
  const threads = quoted(rows[0]).threadsUsed ?? 1;
  const words = `the speed of ${rivalName(rows)} on average, with ${threads === 1 ? 'one thread' : `${threads} threads`}`;
  const gaps = peersOf(rows).failed.map((name) => {
    const count = rows.filter((row) => peersOf([row]).failed.includes(name)).length;
    const gap = `${capitalised(name)} could not be timed on ${count} of ${rows.length} rows, and may be faster there.`;
    return element('p', 'notice error', gap);
  });
  return [mean ? headline(formatRatio(mean), words) : headline('No average', 'as some rows have no result'), ...gaps];
}

function panel({ set, rows: all }: ReturnType<typeof bySet>[number], isFinished: boolean) {
  const rows = set.isSweep ? worstFirst(all).slice(0, ROWS_OF_A_SWEEP) : all;
  const omission =
    rows.length < all.length ? [element('p', 'muted', `The ${rows.length} worst of ${all.length} rows.`)] : [];
  const scale = ratioScale(rows.map(headlineOf));
  const axis = labelledLine(plot(scale, true));
  axis.ariaHidden = 'true';

  const card = element('figure', 'card');
  card.append(
    element('h3', '', set.title),
    ...summary(all, isFinished),
    ...omission,
    ...(rows[0].layout ? [layoutLegend()] : []),
    axis,
  );
  for (const name of new Set(rows.map((row) => row.name))) {
    const own = rows.filter((row) => row.name === name);
    const bars = plot(scale, false);
    bars.append(...own.map((row) => ratioBar(row, scale)));
    const times = own.map((row) => formatNumber(msOf(quoted(row)))).join(' and ');
    const beside = own[0].beside ? `; the browser takes ${formatNumber(msOf(own[0].beside))}` : '';
    card.append(labelledLine(bars, name, `${times} ms, against ${formatNumber(fastestMs(own[0].peers))}${beside}`));
  }
  return card;
}

function downloadPanel(downloads: Download[]) {
  const most = Math.max(1, ...downloads.map(({ bytes = 0 }) => bytes));
  const card = Object.assign(element('figure', 'card'), { id: 'downloads' });
  const ours = downloads.find(({ name }) => name === LIBRARY_NAMES.ours)?.bytes ?? NaN;
  card.append(element('h3', '', 'Download size'), headline(formatKilobytes(ours), 'of JavaScript and wasm, gzipped'));
  for (const { name, bytes } of downloads) {
    const box = element('div', 'plot');
    box.append(bar(0, (bytes ?? 0) / most, bytes ? formatKilobytes(bytes) : 'failed'));
    card.append(labelledLine(box, name));
  }
  return card;
}

export const chartPanels = (rows: MeasuredRow[], downloads: Download[] = [], unfinished: SetName[] = []) => [
  ...bySet(rows.filter(({ peers }) => peers.length > 0)).map((each) =>
    panel(each, !unfinished.includes(each.name as SetName)),
  ),
  ...(downloads.length > 0 ? [downloadPanel(downloads)] : []),
];
