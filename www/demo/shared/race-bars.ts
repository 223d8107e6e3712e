// Two times as bars, and the words for the lead of the quicker.
import { byId, setText, setVariables } from './dom';
import { formatMeasure, formatTime } from './numbers';

export interface Runner {
  id: string;
  name: string;
  ms: number;
}

export function showRace(...runners: [Runner, Runner]) {
  const [quicker, slower] = runners.toSorted((a, b) => a.ms - b.ms);
  for (const { id, ms } of runners) {
    setText(id, formatTime(ms));
    setVariables(byId(id), { share: (ms / slower.ms).toFixed(4) });
  }
  return `${quicker.name} is ${formatMeasure(slower.ms / quicker.ms)}× as fast`;
}
