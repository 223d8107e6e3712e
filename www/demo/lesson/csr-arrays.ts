// The grid as its three CSR arrays.
import { toCsr } from 'wasm-pooling';
import { settings } from '../settings/store';
import { byId, element } from '../shared/dom';
import { formatValue } from '../shared/numbers';
import { mark } from './cells';
import { gridTensor, type PoolWindow } from './model';

export function drawCsrArrays(window: PoolWindow | undefined) {
  byId('csr').hidden = !settings.csr;
  if (!settings.csr) return;
  const csr = toCsr(gridTensor(settings));
  const inWindow = (entry: number) => window?.cells.includes(csr.indices[entry]) ?? false;

  for (const name of ['data', 'indices', 'indptr'] as const) {
    const cells = [...csr[name]].map((value, entry) => {
      const cell = element('span', 'cell', name === 'data' ? formatValue(value) : String(value));
      // Every window lies in the one row, so both of its bounds are read.
      if (name === 'indptr') mark(cell, Boolean(window), false);
      else mark(cell, inWindow(entry), csr.indices[entry] === window?.winner);
      return cell;
    });
    byId(`csr-${name}`).replaceChildren(...cells);
  }
}
