// Says when the window is too large for an input, in terms of the page's controls.
import { outputShape } from 'wasm-pooling';
import type { Call } from './operation';
import { RANGES } from './values';

type Window = Call['window'];

const either = new Intl.ListFormat('en', { type: 'disjunction' });

function fits(window: Window, side: number) {
  try {
    outputShape({ shape: [1, 1, side] }, window);
    return true;
  } catch {
    return false;
  }
}

/** For each control that can mend the window alone, its least move that does. */
function remedies(window: Window, side: number) {
  const slide = (name: 'kernel' | 'dilation' | 'padding', step: number, words: string) => {
    const [least, most] = RANGES[name];
    for (let value = window[name] + step; value >= least && value <= most; value += step)
      if (fits({ ...window, [name]: value }, side)) return [`${words} to ${value}`];
    return [];
  };
  return [
    ...slide('kernel', -1, 'Lower Kernel'),
    ...slide('dilation', -1, 'lower Dilation'),
    ...slide('padding', 1, 'raise Padding'),
    ...(fits({ ...window, ceilMode: true }, side) ? ['turn on Ceil mode'] : []),
  ];
}

/** What is wrong and how to mend it, or nothing if the window fits. */
export function misfit(window: Window, input: 'grid' | 'picture', width: number, height: number) {
  const side = Math.min(width, height);
  if (fits(window, side)) return '';
  const { kernel, dilation, padding } = window;
  const spread = dilation > 1 ? `Kernel ${kernel} with Dilation ${dilation}` : `Kernel ${kernel}`;
  const span = `${spread} spans ${(kernel - 1) * dilation + 1} ${input === 'grid' ? 'cells' : 'pixels'}`;
  const room = `${side + 2 * padding} ${width <= height ? 'across' : 'down'}${padding ? ', padding included' : ''}`;
  return `${span}, but the ${width}×${height} ${input} has only ${room}. ${either.format(remedies(window, side))}.`;
}
