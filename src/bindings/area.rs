//! Averages by area and by alpha, as JavaScript calls them.

use super::engine::{Engine, Slot};
use crate::Error;
use crate::area::byte_rows::Pixels;
use wasm_bindgen::prelude::*;

/// The axes are adaptive. The flags are those of `Pixels`.
#[wasm_bindgen]
pub fn shrink(has_alpha: bool, is_weighted: bool, is_linear: bool) -> Option<Error> {
    Engine::run(&|call, given| {
        let pixels = Pixels { channels: given.plan.inner, has_alpha, is_weighted, is_linear };
        call.shrink(given.plan, pixels, given.x, given.tensor(Slot::Result))
    })
}

/// `poolForward` for an average without a divisor, of pixels whose last channel weights the others.
#[wasm_bindgen(js_name = averageByAlpha)]
pub fn average_by_alpha() -> Option<Error> {
    Engine::run(&|call, given| call.average_by_alpha(given.plan, given.reduction, given.x, given.tensor(Slot::Result)))
}
