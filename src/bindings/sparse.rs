//! The calls that follow the entries of a CSR tensor.

use super::Engine;
use crate::Error;
use crate::reduction::Reduction;
use crate::sparse::{Csr, OwnedCsr, Winners};
use std::slice::from_raw_parts;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
impl Engine {
    /// The values, the columns and the row starts lie one after another at `address`.
    ///
    /// # Safety
    /// They are there, aligned, and stay there until `clearSparse`.
    #[wasm_bindgen(js_name = setSparse)]
    pub unsafe fn set_sparse(&mut self, slot: usize, is_float32: bool, address: usize, rows: usize, entries: usize) {
        // SAFETY: the caller's promise.
        self.sparse_inputs[slot] = Some(unsafe {
            let indices = (address as *const f64).add(entries).cast::<u32>();
            Csr {
                values: from_raw_parts(address as *const f64, entries),
                indices: from_raw_parts(indices, entries),
                indptr: from_raw_parts(indices.add(entries), rows + 1),
                is_float32,
            }
        });
    }

    #[wasm_bindgen(js_name = sparseForward)]
    pub fn sparse_forward(&mut self) -> Result<(), Error> {
        self.sparse_result = Some(self.runner.sparse_forward(&self.plan, self.reduction, self.sparse_input(0))?);
        Ok(())
    }

    /// For max, slot 0 has x, or the saved indices if `has_indices`.
    #[wasm_bindgen(js_name = sparseBackward)]
    pub fn sparse_backward(&mut self, has_indices: bool) -> Result<(), Error> {
        let (plan, reduction, dy) = (self.plan, self.reduction, self.sparse_input(1));
        let winners = match self.sparse_inputs[0] {
            Some(x) => Winners::InSparse(x),
            None if has_indices => Winners::Saved(self.tensors[0]),
            None => Winners::InDense(self.tensors[0]),
        };
        self.sparse_result = Some(match reduction {
            Reduction::Max { relu } => self.call().sparse_max_backward(&plan, relu, winners, dy)?,
            Reduction::Average { .. } => self.runner.sparse_average_backward(&plan, reduction, dy)?,
            Reduction::Min | Reduction::Norm { .. } => unreachable!("these gradients are expanded"),
        });
        Ok(())
    }

    #[wasm_bindgen(js_name = sparseSwapAxes)]
    pub fn sparse_swap_axes(
        &mut self,
        batch: usize,
        rows: usize,
        columns: usize,
        inner: usize,
        dst_rows: usize,
    ) -> Result<(), Error> {
        self.sparse_result =
            Some(self.runner.sparse_swap_axes([batch, rows, columns, inner], self.sparse_input(0), dst_rows)?);
        Ok(())
    }

    /// The address of the result's row starts (0), columns (1) or values (2), in the type that `setSparse` named.
    #[wasm_bindgen(js_name = sparseResult)]
    pub fn sparse_result(&self, array: usize) -> usize {
        let OwnedCsr { indptr, indices, values, .. } = self.sparse_result.as_ref().unwrap_throw();
        [indptr.as_ptr() as usize, indices.start() as usize, values.start() as usize][array]
    }

    #[wasm_bindgen(js_name = clearSparse)]
    pub fn clear_sparse(&mut self) {
        (self.sparse_inputs, self.sparse_result) = Default::default();
    }
}

impl Engine {
    fn sparse_input(&self, slot: usize) -> Csr<'static> {
        self.sparse_inputs[slot].unwrap_throw()
    }
}
