// The reference's geometry: which cells each window holds, straight from the documented rules.

function progression(first, step, count) {
  const items = [];
  for (let i = 0; i < count; i++) items.push(first + i * step);
  return items;
}

const onAxis = (option, axis) => (Array.isArray(option) ? option[axis] : option);

function adaptiveAxis(n, outputs) {
  // The products may pass 2^53.
  const floor = (o) => Number((BigInt(o) * BigInt(n)) / BigInt(outputs));
  const ceil = (o) => Number((BigInt(o) * BigInt(n) + BigInt(outputs - 1)) / BigInt(outputs));
  const taps = (o) => progression(floor(o), 1, ceil(o + 1) - floor(o));
  return { size: n, outputs, extent: 1, taps, paddedTaps: (o) => taps(o).length };
}

function disjointAxis(n, outputs, edge) {
  const taps = (o) => progression(edge(o), 1, edge(o + 1) - edge(o));
  return { size: n, outputs, extent: 1, taps, paddedTaps: (o) => taps(o).length };
}

const binsAxis = (n, outputs) => disjointAxis(n, outputs, (o) => Number((BigInt(o) * BigInt(n)) / BigInt(outputs)));

function slidingAxis(n, options, axis) {
  const k = onAxis(options.kernel, axis);
  const s = onAxis(options.stride ?? options.kernel, axis);
  const d = onAxis(options.dilation ?? 1, axis);
  const extent = (k - 1) * d + 1;
  const mode = typeof options.padding === 'string' ? options.padding.toLowerCase().replace('_', '-') : undefined;
  let [before, after, outputs] = [0, 0, Math.ceil(n / s)];
  if (mode?.startsWith('same')) {
    const total = Math.max(0, (outputs - 1) * s + extent - n);
    before = mode === 'same-lower' ? total - Math.floor(total / 2) : Math.floor(total / 2);
    after = total - before;
  } else {
    const padding = mode ? 0 : onAxis(options.padding ?? 0, axis);
    [before, after] = Array.isArray(padding) ? padding : [padding, padding];
    outputs = Math[options.ceilMode ? 'ceil' : 'floor']((n + before + after - extent) / s) + 1;
    if (options.ceilMode && (outputs - 1) * s - before >= n) outputs -= 1;
  }
  // Counted, not listed, because a kernel may have 2^31 taps.
  const tapsBelow = (o, limit) => Math.min(k, Math.max(0, Math.ceil((limit - (o * s - before)) / d)));
  return {
    size: n,
    outputs,
    extent,
    taps: (o) => progression(o * s - before + tapsBelow(o, 0) * d, d, tapsBelow(o, n) - tapsBelow(o, 0)),
    paddedTaps: (o) => tapsBelow(o, n + after),
  };
}

/** For each spatial size: the number of outputs, and an output's taps inside the input and inside the padded input. */
export const axesOf = (sizes, options) =>
  sizes.map((n, axis) => {
    const { outputSize, bins, edges } = options;
    if (outputSize !== undefined) return adaptiveAxis(n, onAxis(outputSize, axis));
    if (bins !== undefined) return binsAxis(n, onAxis(bins, axis));
    if (edges === undefined) return slidingAxis(n, options, axis);
    const list = typeof edges[0] === 'object' ? edges[axis] : edges;
    return disjointAxis(n, list.length - 1, (o) => Number(list[o]));
  });

/** The flat spatial positions, in row-major order, of the window at flat output position `output`. */
export function windowAt(axes, output) {
  const coordinates = [];
  for (let axis = axes.length - 1, rest = output; axis >= 0; axis--) {
    coordinates[axis] = rest % axes[axis].outputs;
    rest = Math.floor(rest / axes[axis].outputs);
  }
  let [positions, paddedCount] = [[0], 1];
  for (const [i, axis] of axes.entries()) {
    const [taps, longer] = [axis.taps(coordinates[i]), []];
    for (const position of positions) for (const tap of taps) longer.push(position * axis.size + tap);
    positions = longer;
    paddedCount *= axis.paddedTaps(coordinates[i]);
  }
  return { positions, paddedCount };
}
