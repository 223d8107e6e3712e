// The current settings, which every part of the page follows.
import { fromQuery, type Settings, sorts, toQuery } from './values';

const feasible = (wanted: Settings) => ({ ...wanted, backward: wanted.backward && !sorts(wanted.operation) });

export let settings = feasible(fromQuery(location.search));
const listeners: (() => void)[] = [];
let pendingAddress: number | undefined;

export function link() {
  const url = new URL(location.href);
  url.search = toQuery(settings);
  return url.href;
}

function writeAddress() {
  clearTimeout(pendingAddress);
  if (link() !== location.href) history.replaceState(null, '', link());
}

// The page's own links only scroll, and so does going back over them: the settings stay, and the address follows.
addEventListener('popstate', writeAddress);
// A link that leaves the page must not leave the latest change behind.
addEventListener('click', ({ target }) => (target as Element).closest?.('a') && writeAddress());

export function update(changes: Partial<Settings>) {
  settings = feasible({ ...settings, ...changes });
  for (const listener of listeners) listener();
  // Safari throws if the address changes as often as a dragged slider does.
  clearTimeout(pendingAddress);
  pendingAddress = window.setTimeout(writeAddress, 200);
}

/** Calls `listener` now, and whenever what `select` picks from the settings has changed. */
export function watch(listener: () => void, select: (settings: Settings) => unknown = (all) => all) {
  let seen: string | undefined;
  const check = () => {
    const now = JSON.stringify(select(settings));
    if (now === seen) return;
    seen = now;
    listener();
  };
  listeners.push(check);
  check();
}
