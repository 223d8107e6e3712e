// "How it works": ties the two boards, the caption and the play button together.
import type { Pooling } from 'wasm-pooling';
import { drawCsrArrays } from './csr-arrays';
import { byId, setText } from './dom';
import { drawInputBoard, lightInputBoard, setUpInputBoard } from './input-board';
import { type Solution, solve } from './lesson-model';
import { describe, operationName } from './lesson-words';
import { drawOutputBoard, lightOutputBoard } from './output-board';
import { settings, watch } from './store';

const STEP_MS = 900;
const HINTS = {
  forward: 'Point at an output to see its window. Type over any input.',
  backward: 'Training sends a gradient back from each output. Point at one to follow it.',
};

let solution: Solution | undefined;
let picked = 0;
let player: number | undefined;

function pick(output: number) {
  picked = output;
  const window = solution?.windowOf(picked);
  lightInputBoard(window);
  lightOutputBoard(picked);
  drawCsrArrays(window);
  const [formula, explanation] = window ? describe(window, settings) : ['', ''];
  setText('formula', formula);
  setText('explanation', explanation);
}

function setPlaying(playing: boolean) {
  clearInterval(player);
  const step = () => pick((picked + 1) % (solution?.y.data.length ?? 1));
  player = playing ? window.setInterval(step, STEP_MS) : undefined;
  setText('play', playing ? 'Pause' : 'Play');
  byId('play').classList.toggle('playing', playing);
  // A screen reader could not keep up with the steps.
  byId('caption').ariaLive = playing ? 'off' : 'polite';
  if (playing) pick(0);
}

function draw(pool: Pooling) {
  const earlierSide = solution?.outputSide;
  try {
    solution = solve(pool, settings);
    setText('lesson-error', '');
  } catch (error) {
    solution = undefined;
    setText('lesson-error', (error as Error).message);
    setPlaying(false);
  }
  byId<HTMLButtonElement>('play').disabled = !solution;
  byId('caption').hidden = !solution;
  byId('stage').classList.toggle('backward', settings.backward);
  setText('how-hint', settings.backward ? HINTS.backward : HINTS.forward);
  setText('flow-name', settings.backward ? 'gradient' : operationName(settings));
  drawInputBoard(solution);
  drawOutputBoard(solution, (output) => {
    setPlaying(false);
    pick(output);
  });
  const side = solution?.outputSide ?? 0;
  const middle = Math.floor(side / 2) * (side + 1);
  pick(side === earlierSide ? picked : middle);
}

export function startLesson(pool: Pooling) {
  setUpInputBoard();
  byId('play').addEventListener('click', () => setPlaying(player === undefined));
  watch(() => draw(pool));
}
