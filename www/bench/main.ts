// The benchmark page: starts and stops a run, and shows its rows as they come.
import { byId, element, setText } from '../demo/shared/dom';
import { chartPanels } from './chart';
import { type Report, runBenchmark } from './report';
import { everyFigure } from './report-view';
import { SETS } from './sets.mjs';
import { capitalised, hasOwnFailure, peersOf } from './tables.mjs';

const form = byId<HTMLFormElement>('setup');
const progress = byId<HTMLProgressElement>('progress');
let running: AbortController | undefined;

function showPanels(...figures: Parameters<typeof chartPanels>) {
  byId('panels').replaceChildren(...chartPanels(...figures));
  byId('results').hidden = byId('panels').childElementCount === 0;
}

function warningOf({ rows, downloads }: Report) {
  const unweighed = downloads.filter(({ error }) => error).map(({ name }) => name);
  const absent = [...new Set([...peersOf(rows).failed, ...unweighed])];
  const faults = [
    ...(hasOwnFailure(rows) ? ['Some rows failed on this device.'] : []),
    ...absent.map((name) => `${capitalised(name)} did not load or run, so the comparison is incomplete.`),
  ];
  return faults.length > 0 ? `${faults.join(' ')} The notes under “Every figure” say why.` : '';
}

function showReport(report: Report) {
  showPanels(report.rows, report.downloads);
  byId('tables').replaceChildren(...everyFigure(report));
  byId('record').hidden = false;
  byId('save').onclick = () => {
    const href = `data:application/json,${encodeURIComponent(JSON.stringify(report))}`;
    Object.assign(element('a'), { href, download: 'wasm-pooling-benchmark.json' }).click();
  };
  setText('error', warningOf(report));
}

/** Run and Stop are two buttons, so that a second press undoes nothing. Neither is `disabled`, which drops focus. */
function setRunning(controller: AbortController | undefined) {
  running = controller;
  progress.hidden = !running;
  for (const id of ['choices', 'quick']) byId<HTMLInputElement>(id).disabled = running !== undefined;
  byId('run').ariaDisabled = String(running !== undefined);
  byId('stop').ariaDisabled = String(running === undefined);
}

async function run(only: string[]) {
  const controller = new AbortController();
  // Enter on a checkbox starts a run too, and that checkbox is about to be disabled.
  byId('run').focus({ preventScroll: true });
  setRunning(controller);
  for (const id of ['results', 'record']) byId(id).hidden = true;
  progress.value = 0;
  setText('status', 'Starting…');
  try {
    const report = await runBenchmark({
      only,
      quick: byId<HTMLInputElement>('quick').checked,
      signal: controller.signal,
      onProgress({ done, total, next, rows, unfinished }) {
        progress.value = done / total;
        setText('status', `${done + 1} of ${total}. ${SETS[next.set].title}: ${next.name}`);
        showPanels(rows, [], unfinished);
      },
      onWaiting: (name) =>
        setText(
          'waiting',
          name ? `Still waiting for ${name} to download or start. If this lasts, stop and check the connection.` : '',
        ),
      onDownloads(rows) {
        progress.removeAttribute('value');
        setText('status', 'Measuring the downloads…');
        showPanels(rows);
      },
    });
    showReport(report);
    setText('status', `Finished in ${Math.ceil(report.seconds)} s. The results are below.`);
  } catch (error) {
    setText('status', 'Stopped.');
    if (!controller.signal.aborted) setText('error', `The benchmark could not finish: ${(error as Error).message}`);
  } finally {
    setRunning(undefined);
  }
}

form.addEventListener('submit', (event) => {
  event.preventDefault();
  if (running) return;
  const only = new FormData(form).getAll('only').flatMap((value) => String(value).split(','));
  setText('error', only.length > 0 ? '' : 'Choose at least one thing to measure.');
  if (only.length > 0) run(only);
});

byId('stop').addEventListener('click', () => running?.abort());
byId('isolation').hidden = crossOriginIsolated;
