//! Seeded property tests of the kernels against a naive reference. They run natively, and in a browser on simd128.

mod cases;
mod dense;
mod harness;
mod reference;
mod sparse;

#[cfg(target_arch = "wasm32")]
wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_browser);
