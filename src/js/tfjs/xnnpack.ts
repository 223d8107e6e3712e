// The wasm backend runs 2-D forward pooling on XNNPACK, with no copy. This says when that is both right and faster.
import { cellCount, type Windows } from './windows.js';

// Costs are in units of one tap of XNNPACK on many channels, fitted to timings of kernels 1 to 7 on 1 to 256 channels.
/** What XNNPACK spends on a tap whatever the channels, which is why images are slow there. */
const COST_OF_A_TAP = 16;
/** Ours, with the copies in and out, hardly depends on the window. */
const COST_OF_A_CELL = 13;
const COST_OF_A_CALL = 130_000;

export function suitsXnnpack(inShape: number[], { options: { kernel }, shape, isRegular }: Windows) {
  const channels = inShape[3];
  const taps = cellCount(kernel);
  const theirs = (cellCount(shape) / channels) * taps * (channels + COST_OF_A_TAP);
  // The backend has a copying loop of its own for a window of one cell.
  return isRegular && (taps === 1 || theirs < COST_OF_A_CALL + cellCount(inShape) * COST_OF_A_CELL);
}
