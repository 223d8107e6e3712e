// Works round a fault of Safari 26.2 (WebKit bug 303387). Each thread checks bulk memory operations against its own note
// of the size of shared memory, which is not updated when another thread grows it, and so traps on valid addresses.
// `memory.size` reads that same note, and growing by nothing renews it. On a sound engine the test is all that runs.

const HELPERS = `
(func $reach (param $start i32) (param $bytes i32) (result i32)
  (if (i32.ge_u
        (i32.shr_u (i32.sub (i32.add (local.get $start) (local.get $bytes)) (i32.const 1)) (i32.const 16))
        (memory.size))
    (then (drop (memory.grow (i32.const 0)))))
  (local.get $start))
(func $guarded_copy (param $to i32) (param $from i32) (param $bytes i32)
  (memory.copy
    (call $reach (local.get $to) (local.get $bytes)) (call $reach (local.get $from) (local.get $bytes)) (local.get $bytes)))
(func $guarded_fill (param $to i32) (param $value i32) (param $bytes i32)
  (memory.fill (call $reach (local.get $to) (local.get $bytes)) (local.get $value) (local.get $bytes)))`;

/**
 * Makes every copy and fill renew a size that is too small for it. `memory.init` runs only as a thread starts, in
 * memory that the loader has reserved before.
 * @param {string} text A module.
 */
export const guardBulkMemory = (text) =>
  text
    .replace(/\(memory\.(copy|fill)\b/g, (_, name) => `(call $guarded_${name}`)
    .replace(/\)\s*$/, () => `${HELPERS})`);
