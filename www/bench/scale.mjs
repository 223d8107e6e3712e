// The logarithmic axis of a chart of ratios, on which twice as fast and half as fast are equally far from 1×.

const STEPS = [0.001, 0.01, 0.1, 0.25, 0.5, 1, 2, 4, 10, 30, 100, 300, 1000, 10_000, 100_000];

/** An axis that holds 1× and every ratio. `at` gives a ratio's place on it, from 0 to 1. @param {number[]} ratios */
export function ratioScale(ratios) {
  const known = ratios.filter(Number.isFinite);
  const low = STEPS.findLast((step) => step <= Math.min(1, ...known)) ?? STEPS[0];
  const high = STEPS.find((step) => step >= Math.max(2, ...known)) ?? STEPS[STEPS.length - 1];
  const steps = STEPS.filter((step) => step >= low && step <= high);
  // The wider the span, the fewer labels fit on a phone.
  const isLabelled = (/** @type {number} */ step) =>
    Number.isInteger(Math.log10(step)) || high / low <= 8 || (high / low <= 50 && (step === low || step === high));
  return {
    ticks: steps.filter(isLabelled),
    at: (/** @type {number} */ ratio) => Math.log(ratio / low) / Math.log(high / low),
  };
}
