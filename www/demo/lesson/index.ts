// "How it works": ties the two boards, the caption and the play button together.
import type { Pooling } from 'wasm-pooling';
import { reportMisfit } from '../settings/drawer';
import { settings, watch } from '../settings/store';
import { byId, setText, setVariables } from '../shared/dom';
import { say } from './caption';
import { drawCsrArrays } from './csr-arrays';
import { gatheringWords, sharingWords } from './gradient-words';
import { drawInputBoard, lightInputBoard, lightInputCell, setUpInputBoard } from './input-board';
import { isMarking, onMarkingChange } from './missing-cells';
import { gridMisfit, type Solution, solve } from './model';
import { drawOutputBoard, lightOutputs } from './output-board';
import { operationName, resultWords } from './result-words';

const STEP_MS = 900;
const HINTS = {
  forward: 'Point at an output to see its window. Type over any input.',
  marking: 'Click a cell, or press Space on it, to leave it out or bring it back.',
  backward:
    'In training, the next layer sends back a gradient for each output. Here they are just 1, 2, 3… Point at any cell to follow them.',
};

let solution: Solution | undefined;
let picked = 0;
let player: number | undefined;

function pickOutput(output: number) {
  picked = output;
  const window = solution?.windowOf(picked);
  lightInputBoard(window);
  lightOutputs([picked], picked);
  drawCsrArrays(window);
  say(window ? (settings.backward ? sharingWords : resultWords)(window, settings) : ['', '']);
}

/** Moves the window onto a cell, unless it is there, so that the formula shows what marking the cell does. */
function coverInput(at: number) {
  const outputs = [picked, ...(solution?.y.keys() ?? [])];
  pickOutput(outputs.find((output) => solution?.windowOf(output).covered.includes(at)) ?? picked);
}

function pickInput(at: number) {
  if (!settings.backward && isMarking()) coverInput(at);
  if (!solution || !settings.backward) return;
  setPlaying(false);
  const shares = solution.sharesOf(at);
  lightInputCell(at);
  lightOutputs(shares.map(({ output }) => output));
  drawCsrArrays(undefined);
  say(gatheringWords(shares, solution.dx[at]));
}

function setPlaying(playing: boolean) {
  clearInterval(player);
  const step = () => pickOutput((picked + 1) % (solution?.y.length ?? 1));
  player = playing ? window.setInterval(step, STEP_MS) : undefined;
  setText('play', playing ? 'Pause' : 'Play');
  byId('play').classList.toggle('playing', playing);
  // A screen reader could not keep up with the steps.
  byId('caption').ariaLive = playing ? 'off' : 'polite';
  if (playing) pickOutput(0);
}

function draw(pool: Pooling) {
  const earlierSide = solution?.outputSide;
  const problem = gridMisfit(settings);
  solution = problem ? undefined : solve(pool, settings);
  setText('lesson-error', problem);
  reportMisfit('grid', problem);
  if (problem) setPlaying(false);
  byId<HTMLButtonElement>('play').disabled = !solution;
  byId('caption').hidden = !solution;
  byId('stage').classList.toggle('backward', settings.backward);
  setText('how-hint', HINTS[isMarking() ? 'marking' : settings.backward ? 'backward' : 'forward']);
  setText('flow-name', settings.backward ? 'gradient' : operationName(settings));
  drawInputBoard(solution);
  drawOutputBoard(solution, (output) => {
    setPlaying(false);
    pickOutput(output);
  });
  const side = solution?.outputSide ?? 0;
  const middle = Math.floor(side / 2) * (side + 1);
  pickOutput(side === earlierSide ? picked : middle);
}

export function startLesson(pool: Pooling) {
  setUpInputBoard(pickInput);
  byId('play').addEventListener('click', () => setPlaying(player === undefined));
  // The caption can lie over the boards, and its height has just changed with the focus.
  byId('stage').addEventListener('focusin', ({ target }) => {
    setVariables(byId('stage'), { caption: `${byId('caption').offsetHeight}px` });
    (target as Element).scrollIntoView({ block: 'nearest' });
  });
  onMarkingChange(() => draw(pool));
  watch(() => draw(pool));
}
