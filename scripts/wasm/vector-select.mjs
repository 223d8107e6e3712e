// Works round a fault of Safari 16.4 and 16.5 on Arm (WebKit bug 257842): optimised code keeps only 64 bits of a `select`
// between vectors. LLVM and wasm-opt both make that instruction from branches, so it is replaced after them.
import binaryen from 'binaryen';
import { toolOutput } from '../toolchain/shell.mjs';

/** Turns the condition on top of the stack into a vector of all ones, or of zeros. */
const TO_MASK = '(i32.eqz) (i32.const 1) (i32.sub) (i32x4.splat)';
/** What `--print-full` adds: a place in the source before each expression, and its type after it. */
const ANNOTATION = /;;@\n *| \(; [^;]* ;\)/g;

/** The text of a .wasm file, with `v128.bitselect` for each `select` of vectors. @param {string} file */
export function textWithoutVectorSelects(file) {
  const lines = toolOutput('wasm-opt', [file, '--quiet', '--print-full']).split('\n');
  /** The line of the latest expression to open at each depth. @type {number[]} */
  const opened = [];
  for (const [at, line] of lines.entries()) {
    const depth = line.search(/\S/);
    if (line[depth] === '(') opened[depth] = at;
    else if (line.trim() === ') (; v128 ;)' && lines[opened[depth]].trim() === '(select') {
      lines[opened[depth]] = `${' '.repeat(depth)}(v128.bitselect`;
      lines[at] = `${' '.repeat(depth)} ${TO_MASK})`;
    }
  }
  return lines.join('\n').replace(ANNOTATION, '');
}

/** Counts the `select`s of vectors in a .wasm file. @param {Uint8Array} bytes */
export function countVectorSelects(bytes) {
  const module = binaryen.readBinary(bytes);
  // Every value then goes into a local, whose type is declared.
  module.runPasses(['flatten']);
  const functions = module.emitText().split('\n (func ');
  module.dispose();
  return functions.flatMap((func) =>
    [...func.matchAll(/\(local\.set (\S+)\s+\(select\s/g)].filter(([, local]) =>
      func.includes(`(local ${local} v128)`),
    ),
  ).length;
}
