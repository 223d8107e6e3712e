// Makes the sample sound: a few plucked notes, and clicks one sample long, which only min and max keep.

export const SAMPLE_RATE = 48_000;
const SECONDS = 6;
/** When each note starts, its pitch in hertz, and its loudness. */
const NOTES = [
  [0.15, 659, 0.75],
  [0.9, 784, 0.4],
  [1.3, 880, 0.55],
  [2.2, 1047, 0.85],
  [3.3, 880, 0.35],
  [3.65, 784, 0.5],
  [4.4, 659, 0.7],
];
const CLICKS = [
  [2.0, 0.8],
  [3.1, -0.7],
  [5.6, 0.6],
];

export type Sound = ReturnType<typeof makeSampleSound>;

export function makeSampleSound() {
  const samples = new Float32Array(SECONDS * SAMPLE_RATE);
  for (const [start, pitch, loudness] of NOTES)
    for (let at = Math.round(start * SAMPLE_RATE); at < Math.min(SECONDS, start + 2) * SAMPLE_RATE; at++) {
      const age = at / SAMPLE_RATE - start;
      const swell = Math.min(1, age * 60) * Math.exp(-3.5 * age) * (0.9 + 0.1 * Math.cos(50 * age));
      samples[at] += loudness * swell * Math.sin(2 * Math.PI * pitch * age);
    }
  for (const [time, level] of CLICKS) samples[Math.round(time * SAMPLE_RATE)] = level;
  return { channels: [samples], rate: SAMPLE_RATE, isResampled: false };
}
