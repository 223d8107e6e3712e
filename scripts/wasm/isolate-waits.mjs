// Works round a fault of Node 20's baseline wasm compiler. At a `memory.atomic.wait32` it saves the address as 8 bytes
// in a slot of 4, which zeroes the variable next to it. A worker that has slept may then never wake up again.

const WAIT = /\(memory\.atomic\.wait32(?: offset=(\d+))?/g;

/** Nothing here is read after the wait, so it does not matter what is zeroed. */
const HELPER = `(func $isolated_wait (param $offset i32) (param $address i32) (param $expected i32) (param $timeout i64)
  (result i32)
  (memory.atomic.wait32 (i32.add (local.get $address) (local.get $offset)) (local.get $expected) (local.get $timeout)))`;

/** Makes every wait a call of one small function. @param {string} text A module. */
export const isolateWaits = (text) =>
  text
    .replace(WAIT, (_, offset = 0) => `(call $isolated_wait (i32.const ${offset})`)
    .replace(/\)\s*$/, () => `${HELPER})`);
