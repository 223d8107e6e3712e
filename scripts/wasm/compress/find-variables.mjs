// Finds the variables of a wasm function. A local holds several in turn, and each could as well be in another local.

/**
 * The writes of a local that reach a common read, and all their reads.
 * @typedef {object} Variable
 * @property {number} local Where it is now.
 * @property {boolean} isInitial Whether a read sees the value that the local has as the function starts.
 * @property {number[]} uses Its instructions, in order.
 * @property {Set<Variable>} rivals Those that cannot share its local.
 */

/** The instructions that can run after each. @param {string[][]} code The words of each instruction. */
function findSuccessors(code) {
  const next = code.map((_, at) => [at + 1]);
  /** Where a branch to a block goes is known once it ends. @type {{ start: number, branches: number[] }[]} */
  const open = [{ start: -1, branches: [] }];
  const branch = (/** @type {number} */ at, /** @type {number} */ depth) =>
    open[open.length - 1 - depth].branches.push(at);
  code.forEach(([name, ...words], at) => {
    if (/^(br_on|return_call|try|throw)/.test(name)) throw new Error(`The flow of ${name} is not known.`);
    if (['br', 'br_table', 'else', 'return', 'unreachable'].includes(name)) next[at] = [];
    if (name.startsWith('br')) for (const depth of words) branch(at, Number(depth));
    if (['block', 'loop', 'if'].includes(name)) open.push({ start: at, branches: name === 'if' ? [at] : [] });
    if (name === 'else') {
      const { start, branches } = open[open.length - 1];
      next[start].push(at + 1);
      branches[0] = at;
    }
    if (name === 'end') {
      const { start, branches } = /** @type {(typeof open)[0]} */ (open.pop());
      for (const from of branches) next[from].push(code[start][0] === 'loop' ? start : at);
    }
  });
  return next.map((targets) => targets.filter((at) => at < code.length));
}

/**
 * In the order of their first uses.
 * @param {string[][]} code The words of each instruction.
 */
export function findVariables(code) {
  const next = findSuccessors(code);
  const previous = code.map(() => /** @type {number[]} */ ([]));
  for (const [at, targets] of next.entries()) for (const target of targets) previous[target].push(at);
  const localOf = code.map(([name, local]) => (name.startsWith('local.') ? Number(local) : -1));
  const isWrite = (/** @type {number} */ at) => code[at][0] !== 'local.get';

  /** @type {Variable[]} */
  const variables = [];
  /** Those that are still to be read after each instruction. */
  const alive = code.map(() => /** @type {Variable[]} */ ([]));
  const isFound = code.map(() => false);
  for (const [first, local] of localOf.entries()) {
    if (local < 0 || isFound[first]) continue;
    /** @type {Variable} */
    const variable = { local, isInitial: false, uses: [], rivals: new Set() };
    variables.push(variable);
    for (const at of spread(first, local, variable)) isFound[at] = true;
  }

  /** Walks back from each read to the writes that reach it, and on from those to their other reads. */
  function spread(/** @type {number} */ first, /** @type {number} */ local, /** @type {Variable} */ variable) {
    const [uses, needed, reached] = [new Set([first]), new Set(), new Set()];
    const goOn = (/** @type {number[]} */ starts) => {
      for (const ahead = [...starts]; ahead.length > 0; ) {
        const at = /** @type {number} */ (ahead.pop());
        if (reached.has(at)) continue;
        reached.add(at);
        if (localOf[at] === local && isWrite(at)) continue;
        if (localOf[at] === local) uses.add(at);
        ahead.push(...next[at]);
      }
    };
    for (const use of uses) {
      if (isWrite(use)) goOn(next[use]);
      for (const behind = isWrite(use) ? [] : [use]; behind.length > 0; ) {
        const at = /** @type {number} */ (behind.pop());
        if (at === 0) {
          variable.isInitial = true;
          goOn([0]);
        }
        for (const before of previous[at].filter((before) => !needed.has(before))) {
          needed.add(before);
          alive[before].push(variable);
          if (localOf[before] === local && isWrite(before)) uses.add(before);
          else behind.push(before);
        }
      }
    }
    variable.uses = [...uses].sort((a, b) => a - b);
    return uses;
  }

  const initial = variables.filter(({ isInitial }) => isInitial);
  for (const variable of variables) {
    const others = variable.uses.filter(isWrite).flatMap((at) => alive[at]);
    for (const other of variable.isInitial ? [...others, ...initial] : others) {
      if (other === variable) continue;
      variable.rivals.add(other);
      other.rivals.add(variable);
    }
  }
  return variables;
}
