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
  /^<alloc::sync::Arc<crossbeam_epoch::internal::Global>>::drop_slow$/,
  /^<alloc::rc::Rc<\S*wbg_rayon_PoolBuilder>>>::drop_slow$|^core::mem::drop::<alloc::boxed::Box<crossbeam_channel::counter::/,
  // Its one channel is bounded and has room, which makes it of the array flavour.
  /::flavors::(zero|list|at|tick)::Channel|::Context>::with::<.*>::send::/,
  // Nothing waits with a deadline, since this target has no clock.
  /^<std::time::|::atomic_cell::\w+::<std::time::Instant>|::(sleep_until|park_timeout)$/,
  // js-sys leaves the ways to call every kind of closure in the table, and no closure is handed to JavaScript.
  /^wasm_bindgen::convert::closures::/,
  // The table of a borrowed closure has a copy of it for a call by value, which nothing can make.
  /^<+wasm_pooling::.* as core::ops::function::FnOnce<.*>::call_once::\{shim:vtable#0\}$/,
  // What follows leaves the system's allocator nothing to do.
  /^<dlmalloc::|^<alloc::sync::Arc<std::thread::thread::Inner, \S*System>>::drop_slow$/,
];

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
  // allocator is. They come from ours instead, and are never freed. No destructor of a thread's variables ever runs.
  const { name: ourAlloc } = binaryen.getFunctionInfo(find(/^__wbindgen_malloc$/, 2)[0]);
  const [size, alignment] = [module.local.get(0, binaryen.i32), module.i32.const(8)];
  setBody(find(/^<dlmalloc::.*>::malloc$/, 1)[0], module.call(ourAlloc, [size, alignment], binaryen.i32));
  setBody(find(/^std::sys::thread_local::destructors::list::register$/)[0], module.nop());

  // No worker's queue ever grows, so there is no garbage to collect.
  setBody(find(/^<crossbeam_epoch::\S*::Global>::collect$/)[0], module.nop());

  binaryen.setDebugInfo(true);
  writeFileSync(file, module.emitBinary());
}
