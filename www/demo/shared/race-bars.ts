// Two times as bars, and the words for the lead of the quicker.
import { byId, setText, setVariables } from './dom';
import { formatMeasure, formatTime } from './numbers';

type Runner = [id: string, name: string, ms: number];

export function showRace(...runners: [Runner, Runner]) {
  const [[, quicker, leastMs], [, , mostMs]] = runners.toSorted((a, b) => a[2] - b[2]);
  for (const [id, , ms] of runners) {
    setText(id, formatTime(ms));
    setVariables(byId(id), { share: (ms / mostMs).toFixed(4) });
  }
  return `${quicker} is ${formatMeasure(mostMs / leastMs)}× as fast`;
}
