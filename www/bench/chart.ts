// One panel of bars for each set. They are elements, not a drawing, so that they reflow and can be read aloud.
import { element, setVariables } from '../demo/dom';
import { figuresOf, formatRatio, geometricMean } from './figures.mjs';
import type { MeasuredRow } from './run';
import { ratioScale } from './scale.mjs';
import { bySet } from './tables.mjs';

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

/** A bar starts at 1×, so a loss points left. */
function bar({ layout }: MeasuredRow, ratio: number, { at }: Scale) {
  const shape = element('div', `bar ${layout}`);
  setVariables(shape, { from: at(Math.min(1, ratio || 1)), to: at(Math.max(1, ratio || 1)) });
  shape.append(
    element('span', 'visually-hidden', layout),
    element('span', 'value', ratio ? formatRatio(ratio) : 'failed'),
  );
  return shape;
}

function labelledLine(label: string, content: HTMLElement) {
  const line = element('div', 'case');
  line.append(element('span', '', label), content);
  return line;
}

function panel({ set, rows }: ReturnType<typeof bySet>[number]) {
  const ratioOf = (row: MeasuredRow) => figuresOf(row)['baseline' in set ? 'cost' : 'ratio'];
  const scale = ratioScale(rows.map(ratioOf));
  const headline = element('p', 'headline muted');
  headline.append(
    element('b', '', formatRatio(geometricMean(rows.map(ratioOf)))),
    'baseline' in set
      ? ` the time of “${set.baseline}”, on average; less is better`
      : ' the speed of the faster peer, on average',
  );
  const axis = labelledLine('', plot(scale, true));
  axis.ariaHidden = 'true';

  const card = element('figure', 'card');
  card.append(element('h3', '', set.title), headline, axis);
  for (const name of new Set(rows.map((row) => row.name))) {
    const bars = plot(scale, false);
    bars.append(...rows.filter((row) => row.name === name).map((row) => bar(row, ratioOf(row), scale)));
    card.append(labelledLine(name, bars));
  }
  return card;
}

export const chartPanels = (rows: MeasuredRow[]) => bySet(rows).map(panel);
