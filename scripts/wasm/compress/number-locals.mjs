// Gives each variable the local that like code nearby uses, so that gzip finds longer matches. The numbers of locals are
// nearly a third of the compressed module. No other byte changes, and an optimising compiler never sees them.
import createWabt from 'wabt';
import { findVariables } from './find-variables.mjs';

/** @typedef {import('./find-variables.mjs').Variable} Variable */

const FEATURES = { simd: true, threads: true, bulk_memory: true, reference_types: true };
const FUNCTION = /^( {2}\(func .*)\n(?: {4}\(local (.*)\)\n)?((?: {4}.*\n)*? {4}.*)\)(?=\)?\n(?! {4}))/gm;

/** A number has one type in all functions, but for their parameters. Rare types come last, to keep frames small. */
const BANDS = Object.entries({ i32: 32, v128: 16, i64: 8, f64: 8, f32: 4 }).flatMap(([type, count]) =>
  Array(count).fill(type),
);
/** A variable that nothing speaks for takes the first free local from here on, which few functions have as a parameter. */
const FIRST_CHOICE = 6;

/** How many like places on each side are compared with a use, and how far, in instructions. */
const NEIGHBOURS = 200;
const LONGEST_MATCH = 24;
/** About the instructions in gzip's window. */
const WINDOW = 14_000;
/** The first round sees only earlier code. */
const ROUNDS = 4;

/** @param {string} header @param {string | undefined} locals @param {string} body */
function readFunction(header, locals, body) {
  const parameters = header.match(/\(param ([^)]*)/)?.[1].split(' ') ?? [];
  const code = body.split('\n').map((line) =>
    line
      .replace(/\(;.*?;\)|;;.*/g, '')
      .trim()
      .split(/ +/),
  );
  const types = [...parameters, ...(locals?.split(' ') ?? [])];
  return { header, parameters, types, code, variables: findVariables(code) };
}

/** @typedef {ReturnType<typeof readFunction>} Func */

/** All instructions in a row, with their locals' numbers left out, and the places where a local has each neighbour. @param {Func[]} functions */
function indexCode(functions) {
  /** @type {Map<string, number>} */
  const ids = new Map();
  const idOf = (/** @type {string} */ text) => ids.get(text) ?? ids.set(text, ids.size).size - 1;
  const all = functions.flatMap(({ code, types, variables }) => {
    const owners = new Map(variables.flatMap((variable) => variable.uses.map((at) => [at, variable])));
    return code.map((words, at) => {
      const variable = owners.get(at);
      const id = idOf(variable ? `${words[0]} ${types[variable.local]}` : words.join(' '));
      return { id, variable, bytes: Math.min(words.length, 3) };
    });
  });
  /** @type {Map<string, number[]>} */
  const alike = new Map();
  const lists = all.map(({ id, variable }, at) =>
    (variable ? [`${all[at - 1]?.id} ${id}`, `${id}+${all[at + 1]?.id}`] : []).map((key) => {
      const list = alike.get(key) ?? [];
      alike.set(key, list);
      return { list, position: list.push(at) - 1 };
    }),
  );
  return { all, lists };
}

/** The local of each variable. @param {Func[]} functions */
function chooseLocals(functions) {
  const { all, lists } = indexCode(functions);
  /** @type {Map<Variable, number>} */
  const chosen = new Map();
  /** The local at each instruction, or -1 while there is none. */
  const locals = new Int32Array(all.length).fill(-1);

  /** The bytes that would match around two places, if the variable at the first had the local at the second. */
  function matchLength(/** @type {number} */ here, /** @type {number} */ there) {
    const localAt = (/** @type {number} */ at) => locals[all[at].variable === all[here].variable ? there : at];
    let length = 2;
    for (let step = -1; step <= 1; step += 2)
      for (let apart = step; apart * step < LONGEST_MATCH; apart += step) {
        const [own, other] = [all[here + apart], all[there + apart]];
        if (!own || own.id !== other?.id) break;
        const [a, b] = own.variable ? [localAt(here + apart), localAt(there + apart)] : [0, 0];
        if (a !== b && a >= 0 && b >= 0) break;
        length += own.bytes;
      }
    return length;
  }

  /** Each use speaks for the locals of like places: more for a long match, and less for a far one. @param {number[]} uses */
  function countVotes(uses) {
    const votes = new Float64Array(1 << 10);
    for (const here of uses) {
      /** @type {Map<number, number>} */
      const best = new Map();
      for (const { list, position } of lists[here])
        for (const there of list.slice(Math.max(0, position - NEIGHBOURS), position + NEIGHBOURS)) {
          const distance = Math.abs(here - there);
          if (locals[there] < 0 || distance > WINDOW || all[there].variable === all[here].variable) continue;
          const gain = Math.log(matchLength(here, there)) - 0.08 * Math.log(64 + 2 * distance);
          best.set(locals[there], Math.max(gain, best.get(locals[there]) ?? 0));
        }
      for (const [local, gain] of best) votes[local] += gain;
    }
    return votes;
  }

  for (let round = 0; round < ROUNDS; round++) {
    let start = 0;
    for (const { parameters, types, code, variables } of functions) {
      const isParameter = (/** @type {Variable} */ { isInitial, local }) => isInitial && local < parameters.length;
      const place = (/** @type {Variable} */ variable, /** @type {number} */ local) => {
        chosen.set(variable, local);
        for (const at of variable.uses) locals[start + at] = local;
      };
      for (const variable of variables.filter(isParameter)) place(variable, variable.local);
      const slots = [...parameters, ...BANDS.slice(parameters.length)];
      for (const variable of variables)
        if (chosen.has(variable)) slots[Number(chosen.get(variable))] = types[variable.local];
      for (const variable of variables.filter((variable) => !isParameter(variable))) {
        const [type, taken] = [
          types[variable.local],
          new Set(Array.from(variable.rivals, (rival) => chosen.get(rival))),
        ];
        // An initial value that is no parameter's is zero.
        const suits = (/** @type {number} */ local) =>
          slots[local] === type && !taken.has(local) && !(variable.isInitial && local < parameters.length);
        const free = [...slots.keys()].filter(suits);
        const first = free.find((local) => local >= FIRST_CHOICE) ?? free[0] ?? slots.push(type) - 1;
        const votes = countVotes(variable.uses.map((at) => start + at));
        place(
          variable,
          free.reduce((best, local) => (votes[local] > votes[best] ? local : best), first),
        );
      }
      start += code.length;
    }
  }
  return chosen;
}

/** Which reads see which writes, parameters and zeros. @param {Func} func */
const flowOf = ({ variables, parameters }) =>
  JSON.stringify(
    variables.map(({ uses, isInitial, local }) => [uses, isInitial && Math.min(local, parameters.length)]),
  );

/** @param {Func} func @param {Map<Variable, number>} chosen */
function writeFunction(func, chosen) {
  const [code, slots] = [func.code.slice(), /** @type {string[]} */ ([])];
  for (const variable of func.variables) {
    const local = Number(chosen.get(variable));
    slots[local] = func.types[variable.local];
    for (const at of variable.uses) code[at] = [code[at][0], `${local}`];
  }
  if (flowOf({ ...func, variables: findVariables(code) }) !== flowOf(func))
    throw new Error(`Numbering its locals changed what ${func.header} does.`);
  const locals = Array.from(slots, (type, local) => type ?? BANDS[local] ?? 'i32').slice(func.parameters.length);
  return `${func.header} (local ${locals.join(' ')}) ${code.flat().join(' ')})`;
}

/** Some functions declare locals only to have a large frame. @param {Func} func */
const hasSpareLocals = ({ types, parameters, variables }) => types.length - parameters.length > variables.length;

/** @param {Uint8Array} bytes A module without names. */
export async function numberLocals(bytes) {
  const wabt = await createWabt();
  const text = wabt.readWasm(bytes, FEATURES).toText({});
  const all = Array.from(text.matchAll(FUNCTION), ([, header, locals, body]) => readFunction(header, locals, body));
  const [chosen, functions] = [chooseLocals(all.filter((func) => !hasSpareLocals(func))), all.values()];
  const numbered = text.replace(FUNCTION, (original) => {
    const func = /** @type {Func} */ (functions.next().value);
    return hasSpareLocals(func) ? original : writeFunction(func, chosen);
  });
  const module = wabt.parseWat('module', numbered, FEATURES);
  // @ts-expect-error: wabt's declarations lack the argument.
  module.validate(FEATURES);
  return module.toBinary({}).buffer;
}
