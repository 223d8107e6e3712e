// Random images, and averages by area by the plainest loop.
import { seededRandom } from './tensors.mjs';

/** `alphaAt(row, column)` gives the last channel, or undefined to leave it random. */
export function randomImage(width, height, channels, { Type = Uint8Array, seed = 1, alphaAt } = {}) {
  const [random, data] = [seededRandom(seed), new Type(width * height * channels)];
  for (let i = 0; i < data.length; i++) data[i] = Math.floor(random() * 2 ** (8 * Type.BYTES_PER_ELEMENT));
  for (let pixel = 0; alphaAt && pixel < width * height; pixel++) {
    const cell = (pixel + 1) * channels - 1;
    data[cell] = alphaAt(Math.floor(pixel / width), pixel % width) ?? data[cell];
  }
  return { data, width, height };
}

/** For each of `outputs`, the cells that it covers and their shares, which are whole numbers. */
export const areas = (size, outputs) =>
  Array.from({ length: outputs }, (_, o) => {
    const cells = [];
    for (let i = Math.floor((o * size) / outputs); i * outputs < (o + 1) * size; i++)
      cells.push([i, Math.min((i + 1) * outputs, (o + 1) * size) - Math.max(i * outputs, o * size)]);
    return cells;
  });

/** The unrounded means of an image, for lists like those of `areas`. A share outside the image is clear. */
export function weightedMeans({ data, width, height }, rows, columns, byAlpha) {
  const channels = data.length / (width * height);
  const means = new Float64Array(rows.length * columns.length * channels);
  let next = 0;
  for (const down of rows)
    for (const across of columns)
      for (let channel = 0; channel < channels; channel++) {
        const isWeighted = byAlpha && channel < channels - 1;
        let [sum, total] = [0, 0];
        for (const [row, rowShare] of down)
          for (const [column, columnShare] of across) {
            const [isInside, pixel] = [row >= 0 && row < height && column >= 0 && column < width, row * width + column];
            const alpha = isInside ? data[(pixel + 1) * channels - 1] : 0;
            const weight = rowShare * columnShare * (isWeighted ? alpha : 1);
            sum += isInside ? weight * data[pixel * channels + channel] : 0;
            total += weight;
          }
        means[next++] = total && sum / total;
      }
  return means;
}
