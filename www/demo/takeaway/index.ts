// "Take it with you": shows the program, and copies it or the link.
import type { Pooling } from 'wasm-pooling';
import { link, settings, watch } from '../settings/store';
import { byId, element, setText } from '../shared/dom';
import { outputFor, programFor } from './snippet';

function highlight(program: string) {
  // Splitting on a group puts the matches at the odd places.
  return program.split(/(\/\/.*|'[^']*'|\b(?:import|from|const|await|new)\b)/).map((piece, at) => {
    if (at % 2 === 0) return piece;
    return element('span', { '/': 'comment', "'": 'string' }[piece[0]] ?? 'keyword', piece);
  });
}

async function copy(what: string, text: string) {
  try {
    await navigator.clipboard.writeText(text);
    setText('copy-status', `${what} copied`);
  } catch {
    setText('copy-status', 'The browser refused. Please copy by hand.');
  }
}

export function startTakeaway(pool: Pooling) {
  byId('copy-code').addEventListener('click', () => copy('Code', programFor(settings)));
  byId('copy-link').addEventListener('click', () => copy('Link', link()));
  watch(() => {
    byId('snippet').replaceChildren(...highlight(programFor(settings)));
    setText('printed', outputFor(pool, settings));
    setText('copy-status', '');
  });
}
