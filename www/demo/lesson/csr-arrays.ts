// The grid as its three CSR arrays, and the mask that goes with them.
import { toCsr } from 'wasm-pooling';
import { settings } from '../settings/store';
import { byId, element } from '../shared/dom';
import { mark } from './cells';
import { gridTensor, type PoolWindow } from './model';

export function drawCsrArrays(window: PoolWindow | undefined) {
  byId('csr').hidden = !settings.csr;
  if (!settings.csr) return;
  const csr = { ...toCsr(gridTensor(settings)), mask: settings.missing.toSorted((a, b) => a - b) };
  byId('csr').classList.toggle('masked', csr.mask.length > 0);
  for (const name of ['data', 'indices', 'indptr', 'mask'] as const) {
    const cells = [...csr[name]].map((value, entry) => {
      const at = name === 'mask' ? value : name === 'indptr' ? NaN : csr.indices[entry];
      const cell = element('span', csr.mask.includes(at) ? 'cell missing' : 'cell', String(value));
      // Every window lies in the one row, so both of its bounds are read.
      if (window) mark(cell, name === 'indptr' || window.cells.includes(at), at === window.winner);
      return cell;
    });
    byId(`csr-${name}`).replaceChildren(...cells);
  }
}
