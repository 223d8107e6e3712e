// Keeps a slow part of the page up to date.
import { byId, setText } from './dom';

/**
 * Gives a function that refreshes a part of the page, and shows a failure in that part. Requests that come during a
 * refresh become one more refresh, so a dragged slider never builds a queue. `refresh` is told whether there is one.
 */
export function refresher(part: 'picture' | 'sparse', refresh: (isOutdated: () => boolean) => Promise<void>) {
  let wanted = false;
  let running: Promise<void> | undefined;
  async function run() {
    byId(part).ariaBusy = 'true';
    while (wanted) {
      wanted = false;
      const failure = await refresh(() => wanted).catch((error: Error) => error);
      setText(`${part}-error`, failure?.message ?? '');
      byId(part).classList.toggle('failed', Boolean(failure));
      if (failure) clearFigures(part);
    }
    byId(part).ariaBusy = 'false';
    running = undefined;
  }
  return () => {
    wanted = true;
    running ??= run();
    return running;
  };
}

/** Figures of earlier settings must not pass for those of the present ones. */
export function clearFigures(part: 'picture' | 'sparse') {
  for (const figure of byId(part).querySelectorAll<HTMLElement>('.result')) {
    figure.textContent = '–';
    figure.style.removeProperty('--share');
  }
}
