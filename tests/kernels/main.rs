//! Seeded property tests of the kernels against a naive reference. They run natively, and in a browser on simd128.

mod area;
mod cases;
mod dense;
mod disjoint;
mod harness;
mod integers;
mod max_gradient;
mod missing;
mod norms;
mod order;
mod pace;
mod reference;
mod sparse;
mod statistics;
mod table;

// On the page's own thread the tests would keep it from answering the driver, which gives up after 30 seconds.
#[cfg(target_arch = "wasm32")]
wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_dedicated_worker);
