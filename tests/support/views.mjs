// The same tensor, stored at other strides.

/** The position in `data` of each cell of a view, in row-major order. */
export function positionsOf({ shape, stride, offset = 0 }) {
  let positions = Int32Array.of(offset);
  for (const [axis, size] of shape.entries()) {
    const longer = new Int32Array(positions.length * size);
    for (let i = 0; i < longer.length; i++) longer[i] = positions[Math.floor(i / size)] + (i % size) * stride[axis];
    positions = longer;
  }
  return positions;
}

/** The row-major tensor that a view shows. */
export function packed(view) {
  const [positions, { data, shape, layout }] = [positionsOf(view), view];
  const cells = new data.constructor(positions.length);
  for (let i = 0; i < cells.length; i++) cells[i] = data[positions[i]];
  return { data: cells, shape, layout };
}

/** A view with the cells of `tensor`: its axes in a random order, some of them reversed, spread out or padded. */
export function scrambled(tensor, random) {
  const { data, shape } = tensor;
  const below = (limit) => Math.floor(random() * limit);
  const ranks = shape.map((_, axis) => (random() < 0.5 ? -axis : below(9) - 6));
  const stride = [];
  let [pitch, offset] = [[1, 1, 1, 2, 7][below(5)], below(9)];
  for (const axis of [...shape.keys()].sort((a, b) => ranks[a] - ranks[b])) {
    const isReversed = random() < 0.25;
    stride[axis] = isReversed ? -pitch : pitch;
    if (isReversed) offset += pitch * (shape[axis] - 1);
    pitch = pitch * shape[axis] + [0, 0, 0, 1, 3, 5 * pitch][below(6)];
  }
  const stored = new data.constructor(pitch + 9).fill(typeof data[0] === 'bigint' ? 99n : 99);
  const view = { ...tensor, data: stored, stride, offset };
  for (const [i, position] of positionsOf(view).entries()) stored[position] = data[i];
  return view;
}
