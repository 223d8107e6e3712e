// Arranges a module so that it compresses better. No instruction changes: only hints and order, which make
// like code into the same bytes and bring it within reach of gzip's window.

const FUNCTION = /^ \(func [\s\S]*?^ \)\n/gm;

/** So many instructions in a row are about the shortest match that saves bytes. */
const PHRASE = 3;
/** After so many instructions, a match counts half: a far one takes more bits, or is out of the window. */
const NEAR = 12_000;
/** Added to each function's count of phrases, so that a tiny one does not win by one match. */
const SMALL = 40;

/** Each function's distinct phrases. A phrase knows who has it, and where it was last placed. @param {string[]} functions */
function indexPhrases(functions) {
  /** @type {Map<string, { owners: number[], end: number }>} */
  const phrases = new Map();
  return functions.map((func, at) => {
    // Labels have names of their own in each function, and locals are numbered later.
    const instructions =
      func.replace(/ \$(block|label)\d*|(?<=\(local\.\w+) \$\w+|^ +\(local .*/gm, '').match(/\(.*/g) ?? [];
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
  const uniform = text.replace(
    /(\((?:[if]\d\d|v128)\.(?:load|store)\w*(?: offset=\d+)?)(?: align=\d+)?/g,
    '$1 align=1',
  );
  const ordered = orderByLikeness(uniform.match(FUNCTION) ?? []).values();
  return uniform.replace(FUNCTION, () => `${ordered.next().value}`);
}
