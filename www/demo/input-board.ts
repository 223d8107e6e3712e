// The editable grid, with its padding and the window that lies on it.
import { cellName, linkByArrows, mark, setTabStop, tint } from './cells';
import { byId, element, setText, setVariables } from './dom';
import { type PoolWindow, placeOf, type Solution } from './lesson-model';
import { formatValue } from './numbers';
import { GRID_SIDE, isCellValue } from './settings';
import { settings, update } from './store';

const fields = settings.grid.map(() => element('input'));
const valueCells = fields.map(() => element('div', 'cell'));
/** Every cell by row and column, padding included. */
let rows: HTMLElement[][] = [];

function flagInvalid(field: HTMLInputElement, invalid: boolean) {
  field.ariaInvalid = String(invalid);
  setText('cell-error', invalid ? 'A cell takes a whole number from -99 to 99.' : '');
}

export function setUpInputBoard() {
  for (const [at, field] of fields.entries()) {
    field.autocomplete = 'off';
    field.addEventListener('focus', () => {
      setTabStop(fields, at);
      field.select();
    });
    field.addEventListener('input', () => {
      const unfinished = field.value === '' || field.value === '-';
      flagInvalid(field, !unfinished && !isCellValue(field.value));
      if (isCellValue(field.value)) update({ grid: settings.grid.with(at, Number(field.value)) });
    });
    field.addEventListener('blur', () => {
      flagInvalid(field, false);
      if (!field.readOnly) field.value = String(settings.grid[at]);
    });
    valueCells[at].append(field);
  }
  linkByArrows(fields);
  setTabStop(fields, 0);
  byId('input-cells').append(...valueCells);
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
  setVariables(byId('stage'), { side });
  setVariables(byId('input-board'), { count: side });
}

export function drawInputBoard(solution: Solution | undefined) {
  layOut(Math.max(GRID_SIDE + 2 * settings.padding, solution?.reach ?? 0));
  const gradients = settings.backward && solution ? [...solution.dx.data] : undefined;
  const values = gradients ?? settings.grid;
  const name = gradients ? 'Input gradient' : 'Input';
  setText('input-title', `${name} · ${GRID_SIDE} × ${GRID_SIDE}`);
  byId('corner-key').hidden = !gradients;
  tint(valueCells, values);
  for (const [at, field] of fields.entries()) {
    // Rewriting the cell that is being typed in would turn "-0" into "0" and move the caret.
    if (field !== document.activeElement || Number(field.value) !== values[at]) field.value = formatValue(values[at]);
    field.readOnly = Boolean(gradients);
    field.ariaLabel = cellName(name, at, GRID_SIDE);
    if (gradients) valueCells[at].dataset.corner = String(settings.grid[at]);
    else delete valueCells[at].dataset.corner;
  }
}

export function lightInputBoard(window: PoolWindow | undefined) {
  const lit = window?.taps.map(({ row, column }) => rows[row][column]) ?? [];
  for (const cell of rows.flat()) mark(cell, lit.includes(cell), cell === valueCells[window?.winner ?? -1]);
  byId('window').hidden = !window;
  if (!window) return;
  const [first, last] = [window.taps[0], window.taps[window.taps.length - 1]];
  setVariables(byId('window'), { top: first.row, left: first.column, extent: last.row - first.row + 1 });
}
