// Writes a small ONNX model as protobuf. The field numbers are those of onnx.proto.

/** @typedef {Uint8Array[]} Chunks Encoded bytes, joined only at the end so that a large tensor is copied once. */
/** @typedef {Record<string, number | number[] | string>} Attributes */
/** @typedef {{ op: string, input: string, output: string, attributes?: Attributes }} Node */
/** @typedef {{ name: string, type: keyof typeof ELEMENT_TYPES }} Value */
/** @typedef {Value & { dims: number[], data: ArrayBufferView }} Constant */

const ELEMENT_TYPES = { float32: 1, uint8: 2, int8: 3, int64: 7, float64: 11 };
const ATTRIBUTE_TYPES = { int: 2, string: 3, ints: 7 };
const IR_VERSION = 10;

/** @param {number} value @returns {number[]} */
const varint = (value) => (value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))]);
/** @param {Chunks} chunks */
const byteLength = (chunks) => chunks.reduce((sum, chunk) => sum + chunk.length, 0);
/** @param {number} field @param {number} value */
const integer = (field, value) => [Uint8Array.of(...varint(field * 8), ...varint(value))];
/** @param {number} field @param {...Chunks} parts */
function message(field, ...parts) {
  const chunks = parts.flat();
  return [Uint8Array.of(...varint(field * 8 + 2), ...varint(byteLength(chunks))), ...chunks];
}
/** @param {number} field @param {string} value */
const text = (field, value) => message(field, [new TextEncoder().encode(value)]);

/** @param {[string, Attributes[string]]} entry */
function attribute([name, value]) {
  if (typeof value === 'string') return message(5, text(1, name), text(4, value), integer(20, ATTRIBUTE_TYPES.string));
  if (typeof value === 'number') return message(5, text(1, name), integer(3, value), integer(20, ATTRIBUTE_TYPES.int));
  return message(5, text(1, name), ...value.map((each) => integer(8, each)), integer(20, ATTRIBUTE_TYPES.ints));
}

/** @param {Node} node */
const nodeField = ({ op, input, output, attributes = {} }) =>
  message(1, text(1, input), text(2, output), text(4, op), ...Object.entries(attributes).map(attribute));

/** @param {number} field @param {Value} value */
const valueField = (field, { name, type }) =>
  message(field, text(1, name), message(2, message(1, integer(1, ELEMENT_TYPES[type]))));

/** @param {Constant} constant */
function constantField({ name, type, dims, data }) {
  const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  const sizes = dims.map((size) => integer(1, size));
  return message(5, ...sizes, integer(2, ELEMENT_TYPES[type]), text(8, name), message(9, [bytes]));
}

/** @param {{ opset: number, nodes: Node[], inputs?: Value[], constants?: Constant[], outputs: Value[] }} model */
export function encodeModel({ opset, nodes, inputs = [], constants = [], outputs }) {
  const graph = message(
    7,
    ...nodes.map(nodeField),
    text(2, 'pooling'),
    ...constants.map(constantField),
    ...inputs.map((value) => valueField(11, value)),
    ...outputs.map((value) => valueField(12, value)),
  );
  const chunks = [...integer(1, IR_VERSION), ...graph, ...message(8, integer(2, opset))];
  const bytes = new Uint8Array(byteLength(chunks));
  let offset = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}
