// The editable grid, with its padding and the window that lies on it.

import { settings, update } from '../settings/store';
import { DEFAULTS, GRID_SIDE } from '../settings/values';
import { byId, element, setText, setVariables } from '../shared/dom';
import { formatValue } from '../shared/numbers';
import { total } from './arithmetic';
import { acceptTyping, isBeingTypedIn } from './cell-entry';
import { cellName, linkByArrows, mark, setTabStop, tint } from './cells';
import { acceptMarking, isMarking } from './missing-cells';
import { type PoolWindow, placeOf, type Solution } from './model';

/** The room for padding and overhang on both sides together, in widths of a value's cell. */
const BORDER_WIDTH = 2;

const fields = settings.grid.map(() => element('input'));
const valueCells = fields.map(() => element('div', 'cell'));
/** Every cell by row and column, padding included. */
let rows: HTMLElement[][] = [];
/** Where each row or column starts, and the last one ends, in widths of a value's cell. */
let edges: number[] = [];

export function setUpInputBoard(pick: (input: number) => void) {
  for (const [at, field] of fields.entries()) {
    field.autocomplete = 'off';
    field.addEventListener('focus', () => {
      setTabStop(fields, at);
      if (!field.readOnly) field.select();
    });
    for (const event of ['pointerenter', 'focus']) field.addEventListener(event, () => pick(at));
    acceptTyping(field, at);
    acceptMarking(field, at);
    valueCells[at].append(field);
  }
  linkByArrows(fields);
  setTabStop(fields, 0);
  byId('input-cells').append(...valueCells);
  byId('reset-grid').addEventListener('click', () => update({ grid: DEFAULTS.grid, missing: [] }));
}

/** A wide border gets thin cells, so that the values stay large enough to read. */
function sizeTracks(side: number) {
  const thin = Math.min(1, BORDER_WIDTH / (side - GRID_SIDE));
  const holdsValues = (track: number) => track >= settings.padding && track < settings.padding + GRID_SIDE;
  const widths = Array.from({ length: side }, (_, track) => (holdsValues(track) ? 1 : thin));
  edges = Array.from({ length: side + 1 }, (_, track) => total(widths.slice(0, track)));
  setVariables(byId('stage'), { side: edges[side] });
  setVariables(byId('input-board'), { tracks: widths.map((width) => `minmax(0, ${width}fr)`).join(' ') });
}

function layOut(side: number) {
  const border: HTMLElement[] = [];
  rows = Array.from({ length: side }, (_, row) =>
    Array.from({ length: side }, (_, column) => {
      const place = placeOf({ row, column }, settings);
      const cell = typeof place === 'number' ? valueCells[place] : element('i', `cell ${place}`);
      if (typeof place !== 'number') border.push(cell);
      cell.style.gridArea = `${row + 1} / ${column + 1}`;
      return cell;
    }),
  );
  byId('border-cells').replaceChildren(...border);
  byId('overhang-key').hidden = !border.some((cell) => cell.matches('.overhang'));
  sizeTracks(side);
}

export function drawInputBoard(solution: Solution | undefined) {
  layOut(Math.max(GRID_SIDE + 2 * settings.padding, solution?.reach ?? 0));
  const gradients = settings.backward ? solution?.dx : undefined;
  const values = gradients ?? settings.grid;
  const name = gradients ? 'Input gradient' : 'Input';
  setText('input-title', gradients ? name : `${name} · ${GRID_SIDE} × ${GRID_SIDE}`);
  byId('reset-grid').ariaDisabled = String(String(settings.grid) === String(DEFAULTS.grid) && !settings.missing.length);
  byId('missing-key').hidden = !settings.missing.length;
  byId('input-board').classList.toggle('marking', isMarking());
  byId('input-board').classList.toggle('gradients', Boolean(gradients));
  byId('corner-key').hidden = !gradients;
  const counted = values.map((value, at) => (settings.missing.includes(at) ? 0 : value));
  tint(valueCells, counted);
  for (const [at, field] of fields.entries()) {
    if (!isBeingTypedIn(field)) field.value = formatValue(values[at]);
    field.readOnly = Boolean(gradients) || isMarking();
    const missing = settings.missing.includes(at);
    valueCells[at].classList.toggle('missing', missing);
    field.ariaLabel = `${cellName(name, at, GRID_SIDE)}${missing ? ', missing' : ''}`;
    valueCells[at].dataset.corner = String(settings.grid[at]);
  }
}

export function lightInputBoard(window: PoolWindow | undefined) {
  const lit = window?.taps.map(({ row, column }) => rows[row][column]) ?? [];
  for (const cell of rows.flat())
    mark(cell, lit.includes(cell) && !cell.matches('.missing'), cell === valueCells[window?.winner ?? -1]);
  byId('window').hidden = !window;
  if (!window) return;
  const [first, last] = [window.taps[0], window.taps[window.taps.length - 1]];
  setVariables(byId('window'), {
    top: edges[first.row],
    left: edges[first.column],
    height: edges[last.row + 1] - edges[first.row],
    width: edges[last.column + 1] - edges[first.column],
  });
}

export function lightInputCell(at: number) {
  lightInputBoard(undefined);
  mark(valueCells[at], true, true);
}
