// Keeps each named control and its setting in step.
import { byId, setText } from '../shared/dom';
import { settings, update, watch } from './store';
import { DEFAULTS, parseSetting, RANGES, type Settings, sorts, summaryOf } from './values';

type Control = (HTMLInputElement | HTMLSelectElement) & { name: keyof Settings };

function setUp(control: Control) {
  // Or the browser would put back earlier values when the visitor goes back.
  control.autocomplete = 'off';
  if (control.name in RANGES) {
    const [min, max] = RANGES[control.name as keyof typeof RANGES];
    if (control instanceof HTMLInputElement) Object.assign(control, { min, max });
    else for (let value = min; value <= max; value++) control.add(new Option(String(value)));
  }
  control.addEventListener('input', () => {
    const text = control.type === 'checkbox' ? String(control.checked) : control.value;
    update({ [control.name]: parseSetting(control.name, text) });
  });
}

function show(control: Control) {
  const value = String(settings[control.name]);
  if (control.type === 'checkbox') control.checked = value === 'true';
  else if (control.type === 'radio') control.checked = value === control.value;
  else control.value = value;
  control.disabled = control.name === 'backward' && sorts(settings.operation);
  if (control.type === 'range') control.previousElementSibling?.replaceChildren(value);
}

export function startControls() {
  const controls = document.querySelectorAll<Control>('input[name], select[name]');
  controls.forEach(setUp);
  byId('reset').addEventListener('click', () =>
    update({ ...DEFAULTS, grid: settings.grid, missing: settings.missing }),
  );

  watch(() => {
    controls.forEach(show);
    for (const part of document.querySelectorAll<HTMLElement>('[data-operation]'))
      part.hidden = !part.dataset.operation?.split(' ').includes(settings.operation);
    setText('settings-summary', summaryOf(settings));
  });
}
