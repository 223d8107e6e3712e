//! What JavaScript sees.
//!
//! A call sets the axes, the reduction and the tensors, then names an operation. Passing numbers one by one costs
//! less than passing objects. src/js/runtime/instance.ts is the other side, and promises that all of it is consistent.

mod host;
mod sparse;
#[cfg(feature = "switches")]
mod switches;

use crate::Error;
use crate::dtype::Dtype;
use crate::geometry::{Axis, Plan, Sliding};
use crate::operations::{Call, Input, MaskTensor, OnCollision, Planes};
use crate::reduction::{Kind, Reduction};
use crate::runtime::memory::Allocation;
use crate::runtime::staging::{Runner, Tensor};
use host::JsHost;
use sparse::CsrHost;
use wasm_bindgen::prelude::*;

#[cfg(target_feature = "atomics")]
#[allow(unused_imports, reason = "naming it links the crate, whose exports start the workers")]
pub use wasm_bindgen_rayon::init_thread_pool;

/// Returns the address of `bytes` of memory, or 0 if there is no room.
#[wasm_bindgen]
pub fn allocate(bytes: f64) -> usize {
    Allocation::new(bytes as u64).map_or(0, Allocation::into_address)
}

/// # Safety
/// `allocate(bytes)` returned `address`, which nothing uses any more.
#[wasm_bindgen]
pub unsafe fn release(address: usize, bytes: usize) {
    // SAFETY: the caller's promise.
    drop(unsafe { Allocation::from_address(address, bytes) });
}

#[wasm_bindgen]
pub struct Engine {
    runner: Runner,
    host: CsrHost,
    plan: Plan,
    reduction: Reduction,
    ignore: Option<f64>,
    /// 0 if there is no mask.
    mask_planes: usize,
    /// Two inputs, then two outputs, then a mask.
    tensors: [Tensor; 5],
}

#[wasm_bindgen]
impl Engine {
    /// With more than one thread, `initThreadPool` must have made a worker for each of the others.
    #[wasm_bindgen(constructor)]
    pub fn new(threads: usize, host: JsHost) -> Self {
        // Only a debug build has panic messages.
        if cfg!(debug_assertions) {
            console_error_panic_hook::set_once();
        }
        Self {
            runner: Runner::new(threads, host::now),
            host: CsrHost::new(host),
            plan: Plan { outer: 1, axes: [Axis::identity(1); 3], inner: 1 },
            reduction: Reduction::Max { relu: false },
            tensors: [Tensor::hosted(0, 0, Dtype::Float32); 5],
            ignore: None,
            mask_planes: 0,
        }
    }

    #[wasm_bindgen(js_name = lostFlag)]
    pub fn lost_flag(&self) -> usize {
        self.runner.team.lost_flag() as usize
    }

    #[wasm_bindgen(js_name = retireWorkers)]
    pub fn retire_workers(&mut self) {
        self.runner.team.retire();
    }

    #[wasm_bindgen(js_name = tilesDoneByWorkers)]
    pub fn tiles_done_by_workers(&self) -> f64 {
        self.runner.tiles_done_by_workers() as f64
    }

    #[wasm_bindgen(js_name = releaseWorkspace)]
    pub fn release_workspace(&mut self) {
        self.runner.release_workspace();
    }

    /// Also makes every axis a unit one.
    #[wasm_bindgen(js_name = setPlanes)]
    pub fn set_planes(&mut self, outer: usize, inner: usize) {
        self.plan = Plan { outer, axes: [Axis::identity(1); 3], inner };
    }

    /// A kernel of 0 means adaptive windows.
    #[wasm_bindgen(js_name = setAxis)]
    #[allow(clippy::too_many_arguments)]
    pub fn set_axis(
        &mut self,
        axis: usize,
        in_size: usize,
        out_size: usize,
        kernel: usize,
        stride: usize,
        dilation: usize,
        pad_start: usize,
        pad_end: usize,
    ) {
        self.plan.axes[axis] = match kernel {
            0 => Axis::adaptive(in_size, out_size),
            _ => Axis::sliding(in_size, out_size, Sliding { kernel, stride, dilation, pad_start, pad_end }),
        };
    }

    #[wasm_bindgen(js_name = setReduction)]
    pub fn set_reduction(&mut self, kind: Kind, relu: bool, count_padding: bool, divisor: f64, p: f64) {
        self.reduction = Reduction::new(kind, relu, count_padding, divisor, p);
    }

    /// `mask_planes` is 0 without a mask, and else how many planes of `outer` share one of it.
    #[wasm_bindgen(js_name = setMissing)]
    pub fn set_missing(&mut self, has_ignore: bool, ignore: f64, mask_planes: usize) {
        (self.ignore, self.mask_planes) = (has_ignore.then_some(ignore), mask_planes);
    }

    /// `address` is in wasm memory if `is_resident`, and else in the array that the host has in this slot.
    ///
    /// # Safety
    /// As for `Tensor::resident`.
    #[wasm_bindgen(js_name = setTensor)]
    pub unsafe fn set_tensor(&mut self, slot: usize, dtype: Dtype, is_resident: bool, address: usize) {
        self.tensors[slot] = if is_resident {
            // SAFETY: the caller's promise.
            unsafe { Tensor::resident(address as *mut u8, dtype) }
        } else {
            Tensor::hosted(slot, address, dtype)
        };
    }

    pub fn forward(&mut self) -> Result<(), Error> {
        let (plan, reduction, x, [_, _, y, ..]) = (self.plan, self.reduction, self.input(), self.tensors);
        self.call().forward(&plan, reduction, x, y)
    }

    #[wasm_bindgen(js_name = maxWithIndices)]
    pub fn max_with_indices(&mut self) -> Result<(), Error> {
        let (plan, reduction, x, [_, _, y, indices, _]) = (self.plan, self.reduction, self.input(), self.tensors);
        self.call().max_with_indices(&plan, reduction, x, [y, indices])
    }

    pub fn backward(&mut self) -> Result<(), Error> {
        let (plan, reduction, x, [_, dy, dx, ..]) = (self.plan, self.reduction, self.input(), self.tensors);
        self.call().backward(&plan, reduction, x, dy, dx)
    }

    pub fn scatter(
        &mut self,
        outer: usize,
        pooled: usize,
        positions: usize,
        inner: usize,
        adds: bool,
    ) -> Result<(), Error> {
        let [indices, values, result, ..] = self.tensors;
        let mode = if adds {
            OnCollision::for_gradient(self.plan.axes.each_ref(), values.dtype.width())
        } else {
            OnCollision::KeepLater
        };
        self.call().scatter(Planes { outer, pooled, positions, inner }, mode, values, indices, result)
    }

    #[wasm_bindgen(js_name = swapAxes)]
    pub fn swap_axes(&mut self, batch: usize, rows: usize, columns: usize, inner: usize) -> Result<(), Error> {
        let [x, _, y, ..] = self.tensors;
        self.call().swap_axes([batch, rows, columns, inner], x, y)
    }

    #[wasm_bindgen(js_name = countNonZeros)]
    pub fn count_non_zeros(&mut self, cells: usize) -> Result<usize, Error> {
        let x = self.tensors[0];
        self.call().count_non_zeros(cells, x)
    }
}

impl Engine {
    fn input(&self) -> Input {
        let [tensor, .., mask] = self.tensors;
        let mask = (self.mask_planes > 0).then_some(MaskTensor { tensor: mask, planes: self.mask_planes });
        Input { tensor, ignore: self.ignore, mask }
    }

    fn call(&mut self) -> Call<'_> {
        Call { runner: &mut self.runner, host: &self.host }
    }
}
