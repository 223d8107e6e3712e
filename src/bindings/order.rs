//! Quantiles and modes.

use super::engine::{Engine, Slot};
use crate::Error;
use crate::order::Statistic;
use wasm_bindgen::prelude::*;

/// The mode if `is_mode`, and else the quantile `q`.
#[wasm_bindgen(js_name = poolOrder)]
pub fn pool_order(is_mode: bool, q: f64) -> Option<Error> {
    let statistic = if is_mode { Statistic::Mode } else { Statistic::Quantile(q) };
    Engine::run(&|call, given| call.order_statistic(given.plan, statistic, None, given.x, given.tensor(Slot::Result)))
}
