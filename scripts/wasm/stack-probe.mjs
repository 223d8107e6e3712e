// Adds the export `probeStack(frames)`, which overflows the engine's stack unless it has room for that many frames.
//
// An overflow in the middle of a call would leave locks held and workers running, so JavaScript probes first. Rust
// cannot ask for a large frame on that stack, and filling one from JavaScript takes longer than a small call.

/** Of 16 bytes each, so a frame is 8 KiB. The function is then also too long for an engine to inline. */
const VALUES = 512;

/**
 * The first branch is never taken. Its values are all alive across a call, so each has a place in the frame. Firefox's
 * baseline compiler makes those places only in the branch, but it does keep room for locals that nothing uses.
 */
const PROBE = `(func $stack_frame (param $frames i32) (result v128) (local ${'v128 '.repeat(VALUES)})
  (if (i32.eqz (local.get $frames))
    (then ${'local.get $frames call $stack_frame '.repeat(VALUES)} ${'i8x16.swizzle '.repeat(VALUES - 1)} return))
  (if (local.tee $frames (i32.sub (local.get $frames) (i32.const 1)))
    (then (drop (call $stack_frame (local.get $frames)))))
  (i32x4.splat (local.get $frames)))
(func (export "probeStack") (param $frames i32) (drop (call $stack_frame (local.get $frames))))`;

/** @param {string} text A module. */
export const addStackProbe = (text) => text.replace(/\)\s*$/, () => `${PROBE})`);
