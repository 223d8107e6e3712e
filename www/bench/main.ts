// The benchmark page: starts and stops a run, and shows its rows as they come.
import { byId, element, setText } from '../demo/dom';
import { chartPanels } from './chart';
import { type Report, runBenchmark } from './report';
import { everyFigure, targetCards } from './report-view';
import type { MeasuredRow } from './run';
import { SETS } from './sets.mjs';
import { hasOwnFailure } from './tables.mjs';

const form = byId<HTMLFormElement>('setup');
const progress = byId<HTMLProgressElement>('progress');
let running: AbortController | undefined;

function showRows(rows: MeasuredRow[]) {
  byId('results').hidden = rows.length === 0;
  byId('panels').replaceChildren(...chartPanels(rows));
}

function showReport(report: Report) {
  showRows(report.rows);
  byId('targets').replaceChildren(...targetCards(report));
  byId('tables').replaceChildren(...everyFigure(report));
  byId('verdicts').hidden = byId('targets').childElementCount === 0;
  byId('record').hidden = false;
  byId('save').onclick = () => {
    const href = `data:application/json,${encodeURIComponent(JSON.stringify(report))}`;
    Object.assign(element('a'), { href, download: 'wasm-pooling-benchmark.json' }).click();
  };
  if (hasOwnFailure(report.rows))
    setText('error', 'Some rows failed on this device. The notes under “Every figure” say why.');
}

function setRunning(controller: AbortController | undefined) {
  running = controller;
  progress.hidden = !running;
  for (const id of ['choices', 'quick']) byId<HTMLInputElement>(id).disabled = running !== undefined;
  setText('run', running ? 'Stop' : 'Run the benchmark');
}

async function run(only: string[]) {
  const controller = new AbortController();
  setRunning(controller);
  for (const id of ['results', 'verdicts', 'record']) byId(id).hidden = true;
  progress.value = 0;
  setText('status', 'Starting…');
  try {
    const report = await runBenchmark({
      only,
      quick: byId<HTMLInputElement>('quick').checked,
      signal: controller.signal,
      onProgress({ done, total, next, rows }) {
        progress.value = done / total;
        setText('status', `${done + 1} of ${total}. ${SETS[next.set].title}: ${next.name}`);
        showRows(rows);
      },
    });
    showReport(report);
    setText('status', `Finished in ${Math.ceil(report.seconds)} s.`);
  } catch (error) {
    setText('status', 'Stopped.');
    if (!controller.signal.aborted) setText('error', `The benchmark could not finish: ${(error as Error).message}`);
  } finally {
    setRunning(undefined);
  }
}

form.addEventListener('submit', (event) => {
  event.preventDefault();
  if (running) return running.abort();
  const only = new FormData(form).getAll('only').flatMap((value) => String(value).split(','));
  setText('error', only.length > 0 ? '' : 'Choose at least one thing to measure.');
  if (only.length > 0) run(only);
});

byId('isolation').hidden = crossOriginIsolated;
