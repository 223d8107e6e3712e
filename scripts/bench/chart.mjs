// A benchmark report as one SVG chart. It has its own background, so it reads on a page of any colour.
import { formatRatio, headlineOf, quoted } from '../../www/bench/figures.mjs';
import { ratioScale } from '../../www/bench/scale.mjs';
import { bySet, rivalName } from '../../www/bench/tables.mjs';

/** @typedef {import('../../www/bench/run').MeasuredRow} MeasuredRow */

const PANEL = { width: 450, labels: 150, plot: 230, head: 60, foot: 18 };
const [MARGIN, TOP, CASE_HEIGHT, BAR_HEIGHT] = [20, 72, 26, 10];

const STYLE = `
  svg { --paper: #fff; --ink: #171c26; --muted: #565e6d; --line: #dedcd4; --NCHW: #2453b8; --NHWC: #d97a00; font: 12px system-ui, sans-serif }
  @media (prefers-color-scheme: dark) {
    svg { --paper: #161c26; --ink: #e9edf4; --muted: #a0abbd; --line: #2a3342; --NCHW: #8ab4ff; --NHWC: #ffb04d }
  }
  text { fill: var(--ink) } .title { font-weight: 600 } .small { font-size: 10px; fill: var(--muted) }
  .paper { fill: var(--paper) } .alone { fill: var(--muted) } .NCHW { fill: var(--NCHW) } .NHWC { fill: var(--NHWC) }
  line { stroke: var(--line) } .even { stroke: var(--muted) }
`;

/** @param {string} name @param {Record<string, string | number>} attributes */
function element(name, attributes, content = '') {
  const pairs = Object.entries(attributes).map(
    ([key, value]) => `${key}="${typeof value === 'number' ? +value.toFixed(1) : value}"`,
  );
  return `<${name} ${pairs.join(' ')}>${content}</${name}>`;
}

/** @param {string} title @param {MeasuredRow[]} rows */
function panel(title, rows) {
  const names = [...new Set(rows.map(({ name }) => name))];
  const { ticks, at } = ratioScale(rows.map(headlineOf));
  const xOf = (/** @type {number} */ ratio) => PANEL.labels + PANEL.plot * at(ratio);
  const yOf = (/** @type {string} */ name) => PANEL.head + CASE_HEIGHT * names.indexOf(name);
  const bottom = PANEL.head + CASE_HEIGHT * names.length;
  const grid = ticks.flatMap((tick) => [
    element('line', {
      x1: xOf(tick),
      x2: xOf(tick),
      y1: PANEL.head - 6,
      y2: bottom,
      ...(tick === 1 && { class: 'even' }),
    }),
    element('text', { x: xOf(tick), y: PANEL.head - 11, class: 'small', 'text-anchor': 'middle' }, `${tick}×`),
  ]);
  const bars = rows.flatMap((row) => {
    const ratio = headlineOf(row);
    const [left, right] = [xOf(Math.min(1, ratio || 1)), xOf(Math.max(1, ratio || 1))];
    const y = yOf(row.name) + (row.layout ? { NCHW: 0, NHWC: BAR_HEIGHT + 1 }[row.layout] : BAR_HEIGHT / 2);
    return [
      element('rect', {
        x: left,
        y,
        width: Math.max(1, right - left),
        height: BAR_HEIGHT,
        rx: 2,
        class: row.layout ?? 'alone',
      }),
      element('text', { x: right + 4, y: y + BAR_HEIGHT - 1, class: 'small' }, formatRatio(ratio)),
    ];
  });
  const labels = names.map((name) => element('text', { x: 0, y: yOf(name) + BAR_HEIGHT + 4 }, name));
  const threads = quoted(rows[0]).threadsUsed;
  const terms = `${threads === 1 ? 'One thread' : `${threads} threads`}, against ${rivalName(rows)}`;
  const head = [
    element('text', { x: 0, y: 12, class: 'title' }, title),
    element('text', { x: 0, y: 28, class: 'small' }, terms),
  ];
  const content = [...head, ...grid, ...labels, ...bars].join('\n');
  return { content, height: bottom + PANEL.foot };
}

/** What most readers come for. The tables have the other sets. */
const CHARTED = [['shrink'], ['jobs', 'matrix'], ['statistics'], ['plain'], ['images'], ['cnn']];

/** Panels in two columns. @param {import('./browser.mjs').Report} report */
export function chartSvg({ rows, browser }) {
  const bottoms = [TOP, TOP];
  const charted = CHARTED.map((names) => bySet(rows).filter(({ name }) => names.includes(name)));
  const panels = charted
    .filter((sets) => sets.length > 0)
    .map((sets, index) => {
      const { content, height } = panel(
        sets[0].set.title,
        sets.flatMap((each) => each.rows),
      );
      const column = index % 2;
      const transform = `translate(${MARGIN + column * PANEL.width} ${bottoms[column]})`;
      bottoms[column] += height;
      return element('g', { transform }, content);
    });
  const [width, height] = [MARGIN + 2 * PANEL.width, Math.max(...bottoms)];
  const title = 'How many times as fast as the alternative';
  const subtitle = `In ${browser}. The scales are logarithmic, and a bar that points left is a loss.`;
  const legend = ['NCHW', 'NHWC'].flatMap((layout, index) => [
    element('rect', { x: width - 170 + 76 * index, y: 22, width: 12, height: 12, rx: 2, class: layout }),
    element('text', { x: width - 153 + 76 * index, y: 32 }, layout),
  ]);
  const content = [
    `<title>${title}</title><style>${STYLE}</style>`,
    element('rect', { width, height, rx: 12, class: 'paper' }),
    element('text', { x: MARGIN, y: 33, class: 'title', 'font-size': 15 }, title),
    element('text', { x: MARGIN, y: 53 }, subtitle),
    ...legend,
    ...panels,
  ];
  const frame = { xmlns: 'http://www.w3.org/2000/svg', viewBox: `0 0 ${width} ${height}`, width, height, role: 'img' };
  return `${element('svg', frame, `\n${content.join('\n')}\n`)}\n`;
}
