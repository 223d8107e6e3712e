// The grid of results, in which the visitor picks a window.

import { settings } from '../settings/store';
import { byId, element, setText, setVariables } from '../shared/dom';
import { formatValue } from '../shared/numbers';
import { cellName, linkByArrows, mark, setTabStop, tint } from './cells';
import type { Solution } from './model';

let cells: HTMLElement[] = [];

export function drawOutputBoard(solution: Solution | undefined, pick: (output: number) => void) {
  const name = settings.backward ? 'Output gradient' : 'Output';
  const side = solution?.outputSide ?? 0;
  const values = solution?.[settings.backward ? 'dy' : 'y'] ?? [];
  cells = values.map((value, at) => {
    const cell = element('button', 'cell', formatValue(value));
    cell.ariaLabel = `${cellName(name, at, side)}: ${formatValue(value)}`;
    for (const event of ['pointerenter', 'focus', 'click']) cell.addEventListener(event, () => pick(at));
    return cell;
  });
  tint(cells, values);
  linkByArrows(cells);
  setText('output-title', solution ? `${name} · ${side} × ${side}` : 'No output');
  setVariables(byId('output-board'), { count: side });
  byId('output-board').replaceChildren(...cells);
  byId('output-board').hidden = !solution;
}

/** `picked` is the output whose window is shown, if there is one. */
export function lightOutputs(lit: number[], picked?: number) {
  for (const [at, cell] of cells.entries()) mark(cell, lit.includes(at), at === picked);
  if (picked !== undefined) setTabStop(cells, picked);
}
