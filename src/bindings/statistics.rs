//! Several statistics of each window.

use super::engine::{Engine, Slot};
use crate::Error;
use crate::statistics::Statistics;
use wasm_bindgen::prelude::*;

/// `wanted` has a bit for each `Statistic`. Their tensors are in the slots from `Slot::Statistic` on, in that order.
#[wasm_bindgen(js_name = poolStatistics)]
pub fn pool_statistics(wanted: u16, ddof: u8) -> Option<Error> {
    Engine::run(&|call, given| {
        call.statistics(given.plan, given.x, Statistics(wanted), ddof, &given.tensors[Slot::Statistic as usize..])
    })
}
