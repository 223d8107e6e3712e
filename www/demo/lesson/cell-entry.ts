// Typing in the input grid. The result follows each key, but an entry that is refused counts for nothing.

import { settings, update } from '../settings/store';
import { CELL_RULE, GRID_SIDE, parseCell } from '../settings/values';
import { byId, setText, setVariables } from '../shared/dom';

/** What a number may start with. */
const UNFINISHED = /^\s*([-+−–][.,]?|[.,])$/;

let typedIn: HTMLInputElement | undefined;

/** Such a field holds the visitor's own text, which must not be rewritten. */
export const isBeingTypedIn = (field: HTMLInputElement) => field === typedIn;

// A refusal covers some cells, so it goes with the visitor's next move.
for (const move of ['keydown', 'pointerdown'])
  document.addEventListener(move, () => typedIn || setText('cell-error', ''), { capture: true });

export function acceptTyping(field: HTMLInputElement, at: number) {
  /** The settings when the entry began. */
  let before = settings;

  function complain(message: string) {
    field.ariaInvalid = String(Boolean(message));
    setVariables(byId('cell-error'), { 'cell-top': `${field.parentElement?.offsetTop}px` });
    setText('cell-error', message);
    if (message) byId('cell-error').scrollIntoView({ block: 'nearest' });
  }

  function refusal() {
    const cause = field.value.trim() ? `“${field.value}” will not do` : 'A cell cannot be empty';
    const place = `Row ${Math.floor(at / GRID_SIDE) + 1}, column ${(at % GRID_SIDE) + 1}`;
    return `${cause}: type ${CELL_RULE}. ${place} keeps its ${before.grid[at]}.${/\d/.test(field.value) ? '' : ' To leave it out, use “Mark missing”.'}`;
  }

  function store(value: number | undefined) {
    // A number that is typed into a missing cell is meant to count.
    const missing = before.missing.filter((other) => other !== at || value === undefined);
    update({ grid: settings.grid.with(at, value ?? before.grid[at]), missing });
  }

  function finish() {
    if (typedIn !== field) return;
    typedIn = undefined;
    // The message outlasts the entry, or leaving the cell would undo it unseen.
    complain(parseCell(field.value) === undefined ? refusal() : '');
    field.ariaInvalid = 'false';
    field.value = String(settings.grid[at]);
  }

  field.addEventListener('input', () => {
    if (typedIn !== field) before = settings;
    typedIn = field;
    const value = parseCell(field.value);
    store(value);
    complain(value !== undefined || UNFINISHED.test(field.value) ? '' : refusal());
  });
  field.addEventListener('blur', finish);
  field.addEventListener('keydown', (event) => {
    const { key } = event;
    // In mid-entry, these move the caret and not the focus.
    if (typedIn === field && (key === 'ArrowLeft' || key === 'ArrowRight')) event.stopImmediatePropagation();
    if (field.readOnly || (key !== 'Enter' && key !== 'Escape')) return;
    if (key === 'Escape' && typedIn === field) {
      store(undefined);
      field.value = String(settings.grid[at]);
    }
    finish();
    field.select();
  });
}
