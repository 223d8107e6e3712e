// Marking cells of the input grid as missing.

import { settings, update } from '../settings/store';
import { byId } from '../shared/dom';

const marker = byId<HTMLInputElement>('mark-missing');

/** While this is on, a click or a key marks a cell, and nothing can be typed. */
export const isMarking = () => marker.checked;

export const onMarkingChange = (listener: () => void) => marker.addEventListener('input', listener);

export function acceptMarking(field: HTMLInputElement, at: number) {
  const toggle = (event: Event) => {
    if (!isMarking()) return;
    event.preventDefault();
    const { missing } = settings;
    update({ missing: missing.includes(at) ? missing.filter((other) => other !== at) : [...missing, at] });
  };
  field.addEventListener('click', toggle);
  field.addEventListener('keydown', (event) => (event.key === ' ' || event.key === 'Enter') && toggle(event));
}
