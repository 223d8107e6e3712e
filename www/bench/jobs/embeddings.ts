// Sentence embeddings: the mean of a transformer's hidden states under its attention mask.
import { filled, randomShare, randomSigned } from '../random';
import { defineJob } from './job';

const SENTENCES = 32;
const TOKENS = 256;
const HIDDEN = 384;

const isToken = (at: number) => at % TOKENS < TOKENS * (1 - randomShare(Math.floor(at / TOKENS), 2) / 3);

export const embeddings = defineJob({
  name: 'Sentence embeddings',
  about: '32×256×384, up to a third padding; average under a mask',
  tolerance: 1e-5,

  // As Transformers.js holds them.
  input: () => ({
    states: {
      data: filled(new Float32Array(SENTENCES * TOKENS * HIDDEN), (at) => randomSigned(at, 1)),
      dims: [SENTENCES, TOKENS, HIDDEN],
    },
    mask: {
      data: BigInt64Array.from({ length: SENTENCES * TOKENS }, (_, at) => BigInt(isToken(at))),
      dims: [SENTENCES, TOKENS],
    },
  }),

  ours: (pool, { states, mask }) => [pool.globalAvgPool(states, { layout: 'NWC', mask }).data],

  /** Never reads the padding, and adds four tokens for each store of a sum. */
  loop({ states: { data }, mask }) {
    const out = new Float32Array(SENTENCES * HIDDEN);
    const starts = new Int32Array(TOKENS);
    const sums = new Float64Array(HIDDEN);
    for (let sentence = 0; sentence < SENTENCES; sentence++) {
      let count = 0;
      for (let token = sentence * TOKENS, end = token + TOKENS; token < end; token++)
        if (mask.data[token] !== 0n) starts[count++] = token * HIDDEN;
      sums.fill(0);
      let next = 0;
      for (; next + 4 <= count; next += 4) {
        const a = starts[next];
        const b = starts[next + 1];
        const c = starts[next + 2];
        const d = starts[next + 3];
        for (let i = 0; i < HIDDEN; i++) sums[i] += data[a + i] + data[b + i] + data[c + i] + data[d + i];
      }
      for (; next < count; next++) for (let i = 0, start = starts[next]; i < HIDDEN; i++) sums[i] += data[start + i];
      for (let i = 0; i < HIDDEN; i++) out[sentence * HIDDEN + i] = sums[i] / count;
    }
    return [out];
  },
});
