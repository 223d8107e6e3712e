/** The wasm of `wasm-pooling/shrink` in base64, which scripts/wasm/shrink.mjs writes. */
declare module '#glue/shrink' {
  const base64: string;
  export default base64;
}
