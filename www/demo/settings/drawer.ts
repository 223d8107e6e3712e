// The settings panel, which is a drawer on a narrow screen and always open on a wide one.
import { byId, setText } from '../shared/dom';

const misfits = { picture: '', grid: '' };

/** Repeats in the drawer that the window does not fit, since the drawer may cover the part that says so. */
export function reportMisfit(input: keyof typeof misfits, message: string) {
  misfits[input] = message;
  setText('drawer-error', misfits.picture || misfits.grid);
}

export function startDrawer() {
  const drawer = byId<HTMLDetailsElement>('settings');
  const narrow = matchMedia('(width < 1000px)');
  const close = () => drawer.toggleAttribute('open', !narrow.matches);
  narrow.addEventListener('change', close);
  close();

  // Focus must never lie behind the drawer.
  document.addEventListener('focusin', ({ target }) => {
    if (!drawer.contains(target as Node)) close();
  });
  document.addEventListener('keydown', ({ key }) => {
    if (key !== 'Escape' || !narrow.matches || !drawer.open) return;
    close();
    drawer.querySelector('summary')?.focus();
  });
}
