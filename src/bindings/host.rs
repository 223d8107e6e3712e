//! The JavaScript object that holds a call's plain arrays: src/js/runtime/host.ts.

use crate::Error;
use crate::runtime::staging::Host;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// None of its methods throws, since an exception would unwind past running workers.
    pub type JsHost;

    #[wasm_bindgen(method, js_name = read)]
    fn read_bytes(this: &JsHost, slot: usize, offset: f64, address: usize, bytes: usize);

    /// Returns false if memory ran out.
    #[wasm_bindgen(method, js_name = write)]
    fn write_bytes(this: &JsHost, slot: usize, offset: f64, address: usize, bytes: usize) -> bool;

    #[wasm_bindgen(method, js_name = cell)]
    fn read_cell(this: &JsHost, slot: usize, offset: f64) -> f64;

    #[wasm_bindgen(js_namespace = performance)]
    pub fn now() -> f64;
}

impl Host for JsHost {
    fn read(&self, slot: usize, offset: u64, to: &mut [u8]) {
        self.read_bytes(slot, offset as f64, to.as_mut_ptr() as usize, to.len());
    }

    fn write(&self, slot: usize, offset: u64, from: &[u8]) -> Result<(), Error> {
        self.write_bytes(slot, offset as f64, from.as_ptr() as usize, from.len())
            .then_some(())
            .ok_or(Error::OutOfMemory)
    }

    fn cell(&self, slot: usize, offset: u64) -> f64 {
        self.read_cell(slot, offset as f64)
    }
}
