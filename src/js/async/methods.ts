// No type can wrap the result of a generic method and leave it generic. So the build writes the published declaration
// of this file from that of `Pooling`: see scripts/package/async-methods.mjs.

export type AsyncMethods = object;
