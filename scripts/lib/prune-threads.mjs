// Takes out of the threaded build what rayon and the standard library link but cannot use here. The linker keeps it,
// because the choices are made at run time. wasm-opt then drops all that only these functions called.
import { readFileSync, writeFileSync } from 'node:fs';
import binaryen from 'binaryen';

/** Functions that never run. Each becomes a trap. */
const UNUSED = [
  // wasm-bindgen-rayon builds the global pool, with its own workers and a given number of them, before its first use.
  /::DefaultSpawn|::spawnhook::|^<std::sync::once::Once>::call_once::<.*default_global_registry.*>::\{closure#0\}$/,
  /^std::env::var::|^<usize as \S*::FromStr>|^<\S*::ThreadNameString as \S*::From</,
  // That pool and its threads never end, and only the caller gives it jobs.
  /^<(alloc::sync::Arc<)?rayon_core::registry::Registry>+::(drop_slow|terminate)$|^<crossbeam_epoch::\S*::Local>::finalize$/,
  /^<crossbeam_deque::deque::Worker<\S*>>::(push|resize)$/,
  // Its one channel is bounded and has room, which makes it of the array flavour.
  /::flavors::(zero|list|at|tick)::Channel|::Context>::with::<.*>::send::/,
  // Nothing waits with a deadline, since this target has no clock.
  /^<std::time::|::atomic_cell::\w+::<std::time::Instant>|::(sleep_until|park_timeout)$/,
  // js-sys leaves the ways to call every kind of closure in the table, and no closure is handed to JavaScript.
  /^wasm_bindgen::convert::closures::/,
];

/** @param {string} method */
const ofSystem = (method) => new RegExp(`^<std::alloc::System as \\S*::GlobalAlloc>::${method}$`);

/** Without binaryen's escapes and the hashes of crates. @param {string} name */
const readable = (name) => decodeURIComponent(name.replaceAll('\\', '%')).replace(/\[[0-9a-f]+\]/g, '');

/** Rewrites a file that still has its functions' names. @param {string} file */
export function pruneThreads(file) {
  const module = binaryen.readBinary(readFileSync(file));
  const functions = Array.from({ length: module.getNumFunctions() }, (_, i) => module.getFunctionByIndex(i));

  /** @param {RegExp} pattern @param {number} [arity] */
  function find(pattern, arity) {
    const found = functions.filter((func) => {
      const { name, params } = binaryen.getFunctionInfo(func);
      return pattern.test(readable(name)) && (arity === undefined || binaryen.expandType(params).length === arity);
    });
    if (found.length === 0) throw new Error(`No function matches ${pattern}. Has the toolchain or rayon changed?`);
    return found;
  }
  // @ts-expect-error: binaryen's declarations lack `Function`.
  const { setBody } = binaryen.Function;
  for (const func of UNUSED.flatMap((pattern) => find(pattern))) setBody(func, module.unreachable());

  // The standard library takes a few bytes for each thread from `System`, which is dlmalloc whatever the global
  // allocator is. They come from ours instead, and are never freed. A layout is passed as alignment, then size.
  const { name: ourAlloc } = binaryen.getFunctionInfo(find(/^__wbindgen_malloc$/, 2)[0]);
  const get = (/** @type {number} */ parameter) => module.local.get(parameter, binaryen.i32);
  const allocate = (/** @type {number} */ size, /** @type {number} */ align) =>
    module.call(ourAlloc, [get(size), get(align)], binaryen.i32);
  const [old, align, size, newSize] = [0, 1, 2, 3];
  const moved = module.memory.copy(
    module.local.tee(align, allocate(newSize, align), binaryen.i32),
    get(old),
    get(size),
  );
  setBody(find(ofSystem('alloc'), 2)[0], allocate(1, 0));
  setBody(find(ofSystem('realloc'), 4)[0], module.block(null, [moved, get(align)], binaryen.i32));
  setBody(find(ofSystem('dealloc'))[0], module.nop());

  binaryen.setDebugInfo(true);
  writeFileSync(file, module.emitBinary());
}
