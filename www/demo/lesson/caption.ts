// Shows a formula and its explanation under the grids.
import { byId, element, setText } from '../shared/dom';
import type { Words } from './result-words';

/** A term that is left out or picked, or a magnitude, within whose bars a line would otherwise break. */
const SPECIAL_TERM = /(\{.*?\}|\[.*?\]|\|.*?\|\S*)/;

let shown = '';

function special(term: string) {
  if (term.startsWith('|')) return element('span', 'unbroken', term);
  if (term.startsWith('[')) return element('mark', 'unbroken', term.slice(1, -1));
  const struck = element('s', 'unbroken', term.slice(1, -1));
  struck.prepend(element('span', 'visually-hidden', 'missing '));
  return struck;
}

export function say([formula, explanation]: Words) {
  setText('explanation', explanation);
  // A screen reader would announce it again.
  if (formula === shown) return;
  shown = formula;
  // Splitting on a group puts the matches at the odd places.
  byId('formula').replaceChildren(...formula.split(SPECIAL_TERM).map((piece, at) => (at % 2 ? special(piece) : piece)));
}
