//! The CSR tensors of a call: the kernels that follow their entries, and their way to and from the dense kernels.
//! src/js/csr/transfer.ts is the other side.

use super::engine::{Engine, with_engine};
use super::host::JsHost;
use crate::Error;
use crate::dtype::Dtype;
use crate::geometry::Direction;
use crate::operations::Call;
use crate::reduction::Reduction;
use crate::runtime::staging::Host;
use crate::sparse::{Arrays, Compressor, Csr, Deliver, Figure, OwnedCsr, Porter, Rule, Winners};
use std::cell::RefCell;
use std::ops::Range;
use std::slice::{from_raw_parts, from_raw_parts_mut};
use wasm_bindgen::prelude::*;

/// The slot of the one result that can be CSR.
const RESULT: usize = 2;

struct Input {
    owned: OwnedCsr,
    dtype: Dtype,
    width: usize,
}

/// Expands the CSR inputs of the dense kernels and compresses their CSR result. JavaScript has the other tensors.
pub struct CsrHost {
    js: JsHost,
    inputs: [Option<Input>; 2],
    compressor: RefCell<Option<Compressor>>,
    /// What following the entries gave.
    result: Option<OwnedCsr>,
}

impl CsrHost {
    pub fn new(js: JsHost) -> Self {
        Self { js, inputs: [None, None], compressor: RefCell::new(None), result: None }
    }

    fn deliver(&self, arrays: &Arrays) -> Result<(), Error> {
        // SAFETY: these are the bytes of `arrays`, which has no padding.
        self.js.write(RESULT, 0, unsafe { from_raw_parts((&raw const *arrays).cast(), size_of::<Arrays>()) })
    }

    /// Copies some values of an input from the array that JavaScript has in its slot.
    #[inline(never)]
    fn fetch(&self, slot: usize, entries: Range<usize>) {
        if let Some(Input { owned, dtype, .. }) = &self.inputs[slot] {
            // SAFETY: they are among its entries, and no kernel has read them yet.
            let to = unsafe {
                from_raw_parts_mut(
                    owned.arrays.values.add(entries.start * dtype.bytes()),
                    entries.len() * dtype.bytes(),
                )
            };
            self.js.read(slot, entries.start as u64, to);
        }
    }

    #[inline(never)]
    fn input(&self, slot: usize) -> Option<Csr<'_>> {
        let Input { owned, dtype, width } = self.inputs.get(slot)?.as_ref()?;
        // SAFETY: the promise of `newSparse`.
        Some(unsafe { owned.arrays.as_csr(*dtype, *width) })
    }
}

impl Host for CsrHost {
    fn read(&self, slot: usize, offset: u64, to: &mut [u8]) {
        match self.input(slot) {
            Some(csr) => csr.expand(offset, to),
            None => self.js.read(slot, offset, to),
        }
    }

    fn write(&self, slot: usize, offset: u64, from: &[u8]) -> Result<(), Error> {
        match &mut *self.compressor.borrow_mut() {
            Some(compressor) if slot == RESULT => compressor.append(offset, from, &|arrays| self.deliver(arrays)),
            _ => self.js.write(slot, offset, from),
        }
    }

    fn cell(&self, slot: usize, offset: u64) -> f64 {
        self.js.cell(slot, offset)
    }
}

#[wasm_bindgen(js_name = windowFigure)]
pub fn window_figure(figure: Figure) -> f64 {
    with_engine(|engine| figure.of(&engine.plan))
}

#[wasm_bindgen(js_name = isEmptyWindow)]
pub fn is_empty_window(axis: usize, output: usize) -> bool {
    with_engine(|engine| engine.plan.axes[axis].window(output).count == 0)
}

/// Makes room for a CSR input.
///
/// # Safety
/// The caller writes its `Arrays`, within that room and with stretches as `Csr` has them. It runs an operation only
/// after `isCanonical` has said yes for all entries.
#[wasm_bindgen(js_name = newSparse)]
pub unsafe fn new_sparse(slot: usize, dtype: Dtype, width: usize, stretches: usize, entries: usize) -> Option<Error> {
    with_engine(|Engine { host, .. }| {
        host.inputs[slot] = None;
        let owned = OwnedCsr::with_room([stretches as u64, entries as u64], dtype);
        owned.map(|owned| host.inputs[slot] = Some(Input { owned, dtype, width })).err()
    })
}

/// The address of the `Arrays` in a slot. Of the result, they are all of it, or what the compressor has left.
#[wasm_bindgen(js_name = sparseArrays)]
pub fn sparse_arrays(slot: usize) -> usize {
    with_engine(|Engine { host, .. }| {
        let owned = match (host.inputs.get_mut(slot), host.compressor.get_mut()) {
            (Some(input), _) => input.as_mut().map(|input| &mut input.owned),
            (None, Some(compressor)) => Some(&mut compressor.result),
            (None, None) => host.result.as_mut(),
        };
        &raw mut owned.unwrap_throw().arrays as usize
    })
}

#[wasm_bindgen(js_name = isCanonical)]
pub fn is_canonical(slot: usize, start: usize, end: usize) -> bool {
    with_engine(|engine| engine.host.input(slot).is_some_and(|csr| csr.is_canonical(start..end)))
}

/// Makes the result of the dense kernels CSR. Whenever it has more than `entries`, the host is written their `Arrays`.
#[wasm_bindgen(js_name = compressResult)]
pub fn compress_result(dtype: Dtype, width: usize, entries: usize) -> Option<Error> {
    let compressor = Compressor::new(dtype, width, entries);
    with_engine(|engine| compressor.map(|compressor| *engine.host.compressor.get_mut() = Some(compressor)).err())
}

/// Pools slot 0, or takes the gradient for the dy in slot 1. Slot 0 then has x, or the saved indices if
/// `has_indices`. `rows` is as in `Rule`.
///
/// Pooling fetches the values itself. If the result `is_dense`, the host may be written parts of it on the way.
#[wasm_bindgen(js_name = sparsePool)]
pub fn sparse_pool(result: Dtype, rows: usize, has_indices: bool, is_dense: bool) -> Option<Error> {
    with_engine(|Engine { runner, host, plan, reduction, ignore, tensors, .. }| {
        let rule = &Rule { plan, rows, reduction: *reduction, ignore: *ignore, result };
        let deliver: &Deliver = &|arrays| host.deliver(arrays);
        let porter = Porter { fetch: None, deliver: is_dense.then_some(deliver) };
        let result = match (&host.input(0), &host.input(1), *reduction) {
            (x, Some(dy), Reduction::Max { .. } | Reduction::Min) => {
                let dense = if has_indices { Winners::Saved(tensors[0]) } else { Winners::InDense(tensors[0]) };
                Call { runner, host }.sparse_winner_backward(rule, x.as_ref().map_or(dense, Winners::InSparse), dy)
            }
            (Some(x), Some(dy), Reduction::Average { .. } | Reduction::Norm { .. }) => {
                runner.sparse_shared_backward(rule, x, dy)
            }
            (None, Some(dy), _) => runner.sparse_pool(rule, Direction::Backward, dy, porter),
            (x, None, _) => {
                let porter = Porter { fetch: Some(&|entries| host.fetch(0, entries)), ..porter };
                runner.sparse_pool(rule, Direction::Forward, x.as_ref().unwrap_throw(), porter)
            }
        };
        result.map(|result| host.result = Some(result)).err()
    })
}

#[wasm_bindgen(js_name = sparseSwapAxes)]
pub fn sparse_swap_axes(batch: usize, rows: usize, columns: usize, inner: usize, dst_rows: usize) -> Option<Error> {
    with_engine(|Engine { runner, host, .. }| {
        let result = runner.sparse_swap_axes([batch, rows, columns, inner], &host.input(0).unwrap_throw(), dst_rows);
        result.map(|result| host.result = Some(result)).err()
    })
}

#[wasm_bindgen(js_name = clearSparse)]
pub fn clear_sparse() {
    with_engine(|Engine { host, .. }| (host.inputs, host.compressor, host.result) = Default::default());
}
