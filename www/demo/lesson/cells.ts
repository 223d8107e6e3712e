// What the cells of both boards share: their colour, their marks and their keys.
import { ARROW_KEYS, setVariables } from '../shared/dom';
import { clamp, formatValue } from '../shared/numbers';

/** Tints each cell by its value, against the greatest of them, and picks one type size that fits all. */
export function tint(cells: HTMLElement[], values: number[]) {
  const greatest = Math.max(...values.filter(Number.isFinite).map(Math.abs), Number.MIN_VALUE);
  const long = values.some((value) => formatValue(value).length > 3);
  values.forEach((value, at) => {
    setVariables(cells[at], { strength: Math.min(1, Math.abs(value) / greatest).toFixed(2) });
    cells[at].classList.toggle('negative', value < 0);
    cells[at].classList.toggle('zero', value === 0);
    cells[at].classList.toggle('long', long);
  });
}

export function mark(cell: HTMLElement, lit: boolean, winner: boolean) {
  cell.classList.toggle('lit', lit);
  cell.classList.toggle('winner', winner);
}

export const cellName = (board: string, at: number, side: number) =>
  `${board} row ${Math.floor(at / side) + 1}, column ${(at % side) + 1}`;

/** A board is one stop for Tab, at this cell. */
export function setTabStop(cells: HTMLElement[], stop: number) {
  for (const [at, cell] of cells.entries()) cell.tabIndex = at === stop ? 0 : -1;
}

/** Lets the arrow keys move the focus over a square of cells. */
export function linkByArrows(cells: HTMLElement[]) {
  const side = Math.sqrt(cells.length);
  for (const [at, cell] of cells.entries())
    cell.addEventListener('keydown', (event) => {
      const step = ARROW_KEYS[event.key];
      if (!step || event.altKey || event.metaKey) return;
      event.preventDefault();
      const row = clamp(Math.floor(at / side) + step.y, 0, side - 1);
      cells[row * side + clamp((at % side) + step.x, 0, side - 1)].focus();
    });
}
