// Arranges a module so that it compresses better. No instruction changes: only hints, numbering and order, which make
// like code into the same bytes and bring it within reach of gzip's window.

const FUNCTION = /^ \(func [\s\S]*?^ \)\n/gm;
const DECLARATION = /^ {2}\(local (\S+) (\S+)\)\n/gm;
const USE = /(?<=\(local\.(?:get|set|tee) )\$[^\s)]+/g;

/** Unused locals give the first i32 this number, whatever the parameters. */
const FIRST_INTEGER = 6;
/** And they start the other types at a multiple of this. */
const OTHERS_STEP = 32;

/**
 * Numbers the locals by type, then by first use. wasm-opt goes by frequency, which differs between like functions.
 * @param {string} func
 */
function renumberLocals(func) {
  const types = new Map(Array.from(func.matchAll(DECLARATION), ([, name, type]) => [name, type]));
  const used = [...new Set(func.match(USE))].filter((name) => types.has(name));
  const ofType = (/** @type {string} */ type) => used.filter((name) => types.get(name) === type);
  const others = [...new Set(['v128', ...types.values()])].filter((type) => type !== 'i32').flatMap(ofType);
  const parameters = func.match(/\(param \$/g)?.length ?? 0;

  /** @type {string[]} */
  const order = [];
  const place = (/** @type {string[]} */ names, /** @type {number} */ first) => {
    while (names.length > 0 && parameters + order.length < first) order.push('unused');
    order.push(...names);
  };
  place(ofType('i32'), FIRST_INTEGER);
  place(others, Math.ceil((parameters + order.length) / OTHERS_STEP) * OTHERS_STEP);

  const declarations = order.map((name) => `  (local ${types.get(name) ?? 'i32'})\n`).join('');
  return func
    .replace(DECLARATION, '')
    .replace('\n', () => `\n${declarations}`)
    .replace(USE, (name) => (types.has(name) ? `${parameters + order.indexOf(name)}` : name));
}

/** So many instructions in a row are about the shortest match that saves bytes. */
const PHRASE = 2;
/** After so many instructions, a match counts half: a far one takes more bits, or is out of the window. */
const NEAR = 6000;
/** Added to each function's count of phrases, so that a tiny one does not win by one match. */
const SMALL = 40;

/** Each function's distinct phrases. A phrase knows who has it, and where it was last placed. @param {string[]} functions */
function indexPhrases(functions) {
  /** @type {Map<string, { owners: number[], end: number }>} */
  const phrases = new Map();
  return functions.map((func, at) => {
    // Labels have names of their own in each function.
    const instructions = func.replace(/ \$(block|label)\d*|^ +\(local .*/gm, '').match(/\(.*/g) ?? [];
    const texts = new Set(instructions.map((_, i) => instructions.slice(i, i + PHRASE).join()));
    return {
      length: instructions.length,
      phrases: Array.from(texts, (text) => {
        const phrase = phrases.get(text) ?? { owners: [], end: -Infinity };
        phrases.set(text, phrase);
        phrase.owners.push(at);
        return phrase;
      }),
    };
  });
}

/** Takes next, again and again, the function that has most in common with those just before. @param {string[]} functions */
function orderByLikeness(functions) {
  const indexed = indexPhrases(functions);
  const [likeness, left] = [new Float64Array(functions.length), new Set(functions.keys())];
  const fade = (/** @type {number} */ distance) => 2 ** (-distance / NEAR);
  let end = 0;
  return functions.map(() => {
    const share = (/** @type {number} */ at) => likeness[at] / (indexed[at].phrases.length + SMALL);
    const next = [...left].reduce((best, at) => (share(at) > share(best) ? at : best));
    const { length, phrases } = indexed[next];
    left.delete(next);
    end += length;
    for (const at of left) likeness[at] *= fade(length);
    for (const phrase of phrases) {
      // What is common is near anyway.
      const gain = (1 - fade(end - phrase.end)) / phrase.owners.length;
      for (const at of phrase.owners) likeness[at] += gain;
      phrase.end = end;
    }
    return functions[next];
  });
}

/** @param {string} text A module, as binaryen prints it. */
export function arrangeForCompression(text) {
  // Alignment is a hint, which means nothing for the result.
  const uniform = text.replace(/(?<=\.(?:load|store)\w*(?: offset=\d+)?) align=\d+/g, '');
  const ordered = orderByLikeness((uniform.match(FUNCTION) ?? []).map(renumberLocals)).values();
  return uniform.replace(FUNCTION, () => `${ordered.next().value}`);
}
