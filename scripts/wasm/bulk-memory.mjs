// Works round a fault of Safari 26.2 (WebKit bug 303387). A thread checks `memory.copy` and `memory.fill` against its own
// note of the size of shared memory. That goes stale when another thread grows the memory, and valid addresses then trap.
// Loads and stores do not use the note, and `memory.size` gives it. So what lies beyond `memory.size` is done by a loop,
// and a sound engine pays only for the comparison.

const [to, from, value, bytes] = ['to', 'from', 'value', 'bytes'].map((name) => `(local.get $${name})`);

/** Whether the thread knows of the page that has the last of the bytes. @param {string} start */
const isKnown = (start) =>
  `(i32.lt_u (i32.shr_u (i32.sub (i32.add ${start} ${bytes}) (i32.const 1)) (i32.const 16)) (memory.size))`;

/** @param {string} local @param {number} step */
const advance = (local, step) => `(local.set $${local} (i32.add (local.get $${local}) (i32.const ${step})))`;

/** Repeats `body` while at least `width` bytes are left, having counted them off. @param {number} width @param {string} body */
const whileLeft = (width, body) =>
  `(loop $more (if (i32.ge_u ${bytes} (i32.const ${width})) (then ${advance('bytes', -width)} ${body} (br $more))))`;

const HELPERS = `
(func $guarded_copy (param $to i32) (param $from i32) (param $bytes i32)
  (if ${isKnown(`(select ${to} ${from} (i32.gt_u ${to} ${from}))`)}
    (then (memory.copy ${to} ${from} ${bytes}) (return)))
  ;; Downwards, if going up would overwrite what is still to be read.
  (if (i32.lt_u (i32.sub ${to} ${from}) ${bytes})
    (then ${whileLeft(1, `(i32.store8 (i32.add ${to} ${bytes}) (i32.load8_u (i32.add ${from} ${bytes})))`)}))
  ${whileLeft(16, `(v128.store ${to} (v128.load ${from})) ${advance('to', 16)} ${advance('from', 16)}`)}
  ${whileLeft(1, `(i32.store8 ${to} (i32.load8_u ${from})) ${advance('to', 1)} ${advance('from', 1)}`)})
(func $guarded_fill (param $to i32) (param $value i32) (param $bytes i32)
  (if ${isKnown(to)} (then (memory.fill ${to} ${value} ${bytes}) (return)))
  ${whileLeft(16, `(v128.store (i32.add ${to} ${bytes}) (i8x16.splat ${value}))`)}
  ${whileLeft(1, `(i32.store8 (i32.add ${to} ${bytes}) ${value})`)})`;

/**
 * Makes every copy and fill a call of a guarded one. `memory.init` runs only as a thread starts, in memory that the
 * loader has reserved before.
 * @param {string} text A module.
 */
export const guardBulkMemory = (text) =>
  text
    .replace(/\(memory\.(copy|fill)\b/g, (_, name) => `(call $guarded_${name}`)
    .replace(/\)\s*$/, () => `${HELPERS})`);
