// The current settings, which every part of the page follows.
import { fromQuery, type Settings, toQuery } from './settings';

export let settings = fromQuery(location.search);
const listeners: (() => void)[] = [];
let pendingAddress: number | undefined;

export function link() {
  const url = new URL(location.href);
  url.search = toQuery(settings);
  return url.href;
}

export function update(changes: Partial<Settings>) {
  settings = { ...settings, ...changes };
  for (const listener of listeners) listener();
  // Safari throws if the address changes as often as a dragged slider does.
  clearTimeout(pendingAddress);
  pendingAddress = window.setTimeout(() => history.replaceState(null, '', link()), 200);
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
