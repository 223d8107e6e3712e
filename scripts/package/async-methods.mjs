// Declares the methods of `AsyncPooling` from those of `Pooling`. TypeScript cannot: a mapped type loses the type
// parameters of a method, and with them the type of its result.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StepError } from '../toolchain/shell.mjs';

/** A public method as tsc prints it: its comment, name, type parameters, parameters and result. */
const METHOD = /^((?: {4}\/\*\*(?:(?!\*\/)[\s\S])*\*\/\r?\n)?) {4}(\w+)(<.*?>)?\((.*)\): (.*);$/gm;
/** As in src/js/async-worker.ts. */
const LOCAL_METHODS = ['tensor', 'scope', 'dispose'];
const OPTIONS = /Only<O, (.*)>$/;

/** @param {string} dist Has the declarations that tsc wrote. */
export function declareAsyncMethods(dist) {
  const source = readFileSync(join(dist, 'api', 'pooling.d.ts'), 'utf8');
  const imports = (source.match(/^import .*/gm) ?? []).map((line) => line.replace("'./", "'../api/"));
  const methods = [...source.matchAll(METHOD)]
    .filter(([, , name]) => !LOCAL_METHODS.includes(name))
    .map(([, comment, name, generics = '', parameters, result]) => {
      const hasOptions = /\boptions\??:/.test(parameters);
      if (hasOptions && !OPTIONS.test(parameters)) throw new StepError(`The options of ${name} must be an Only<O, …>.`);
      const remote = hasOptions
        ? parameters.replace(OPTIONS, 'Only<O, Remote<$1>>')
        : `${parameters}, options?: CallOptions`;
      return `${comment}    ${name}${generics}(${remote}): Promise<${result}>;`;
    });
  const lines = [...imports, "import type { CallOptions, Remote } from './types.js';"];
  writeFileSync(
    join(dist, 'async', 'methods.d.ts'),
    [...lines, 'export interface AsyncMethods {', ...methods, '}\n'].join('\n'),
  );
}
