import { setTimeout as sleep } from 'node:timers/promises';

/** Far more than anything needs, even on a busy machine. It only turns a hang into a failure. */
const PATIENCE_MS = 60_000;

/** Waits for `condition` to hold. */
export async function until(condition) {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`This never came true: ${condition}`);
    await sleep(20);
  }
}
