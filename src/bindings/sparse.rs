//! The CSR tensors of a call: the kernels that follow their entries, and their way to and from the dense kernels.
//! src/js/csr/transfer.ts is the other side.

use super::csr_host::Input;
use super::engine::{Engine, Slot, with_engine};
use crate::Error;
use crate::dtype::Dtype;
use crate::geometry::Direction;
use crate::runtime::staging::Host;
use crate::sparse::{self, Builder, Compressor, Count, Deliver, Forward, Measure, Problem, Transfer};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = measureWindows)]
pub fn measure_windows(measure: Measure) -> f64 {
    with_engine(|engine| measure.of(&engine.plan))
}

#[wasm_bindgen(js_name = isEmptyWindow)]
pub fn is_empty_window(axis: usize, output: usize) -> bool {
    with_engine(|engine| engine.plan.axes[axis].window(output).count == 0)
}

/// Makes room for a CSR input. Only `sparsePool` takes one without values, which it fetches from the host.
///
/// # Safety
/// The caller writes the arrays and the counts of its `Builder`, within that room and with stretches as `Csr::new`
/// wants them. It runs an operation only after `isCanonical` has said yes for all entries.
#[wasm_bindgen(js_name = newSparse)]
pub unsafe fn new_sparse(
    slot: Slot,
    dtype: Dtype,
    width: usize,
    stretches: usize,
    entries: usize,
    has_values: bool,
) -> Option<Error> {
    with_engine(|Engine { host, .. }| {
        let input = &mut host.inputs[slot as usize];
        *input = None;
        let arrays =
            Builder::for_input(Count { stretches: stretches as u64, entries: entries as u64 }, dtype, has_values);
        arrays.map(|arrays| *input = Some(Input { arrays, width })).err()
    })
}

/// The address of the `Builder` in a slot. That of the result has all of it, or what the compressor has not passed on.
#[wasm_bindgen(js_name = sparseArrays)]
pub fn sparse_arrays(slot: Slot) -> usize {
    with_engine(|Engine { host, .. }| match (host.inputs.get_mut(slot as usize), host.compressor.get_mut()) {
        (Some(input), _) => &raw mut input.as_mut().unwrap_throw().arrays as usize,
        (None, Some(compressor)) => std::ptr::from_ref(compressor.held()) as usize,
        (None, None) => std::ptr::from_ref(host.result.as_ref().unwrap_throw()) as usize,
    })
}

#[wasm_bindgen(js_name = isCanonical)]
pub fn is_canonical(slot: Slot, start: usize, end: usize) -> bool {
    with_engine(|Engine { host, .. }| {
        host.inputs[slot as usize]
            .as_ref()
            .is_some_and(|input| input.arrays.entries().is_canonical(input.width, start..end))
    })
}

/// Makes the result of the dense kernels CSR. Whenever it has more than `entries`, they are delivered to the host.
#[wasm_bindgen(js_name = compressResult)]
pub fn compress_result(dtype: Dtype, width: usize, entries: usize) -> Option<Error> {
    let compressor = Compressor::new(dtype, width, entries);
    with_engine(|engine| compressor.map(|compressor| *engine.host.compressor.get_mut() = Some(compressor)).err())
}

/// Pools `Slot::X`, or takes the gradient if there is a `Slot::Dy`. `Slot::X` then has x, or the saved indices if
/// `has_indices`. `rows` is as in `Problem`. If the result `is_dense`, parts of it may be delivered on the way.
#[wasm_bindgen(js_name = sparsePool)]
pub fn sparse_pool(result: Dtype, rows: usize, has_indices: bool, is_dense: bool) -> Option<Error> {
    with_engine(|Engine { runner, host, plan, reduction, ignore, tensors, .. }| {
        let problem = &Problem { plan, rows, reduction: *reduction, ignore: *ignore, result };
        let deliver: &Deliver = &|entries| host.deliver(entries);
        let (x, deliver) = (host.input(Slot::X as usize), is_dense.then_some(deliver));
        let result = if let Some(dy) = &host.input(Slot::Dy as usize) {
            let tensor = tensors[Slot::X as usize];
            let dense = if has_indices { Forward::Indices(tensor) } else { Forward::DenseX(tensor) };
            sparse::gradient(runner, host, problem, x.as_ref().map_or(dense, Forward::SparseX), dy, deliver)
        } else {
            let fetch = &|first: usize, to: &mut [u8]| host.js.read(Slot::X as usize, first as u64, to);
            sparse::pool(
                runner,
                problem,
                Direction::Forward,
                &x.unwrap_throw(),
                Transfer { fetch: Some(fetch), deliver },
            )
        };
        result.map(|result| host.result = Some(result)).err()
    })
}

#[wasm_bindgen(js_name = sparseSwapAxes)]
pub fn sparse_swap_axes(batch: usize, rows: usize, columns: usize, inner: usize, dst_rows: usize) -> Option<Error> {
    with_engine(|Engine { runner, host, .. }| {
        let x = &host.input(Slot::X as usize).unwrap_throw();
        let result = sparse::swap_axes(runner, [batch, rows, columns, inner], x, dst_rows);
        result.map(|result| host.result = Some(result)).err()
    })
}

#[wasm_bindgen(js_name = clearSparse)]
pub fn clear_sparse() {
    with_engine(|Engine { host, .. }| (host.inputs, host.compressor, host.result) = Default::default());
}
