//! What JavaScript sees.
//!
//! A call sets the axes, the reduction and the tensors, then names an operation. Passing numbers one by one costs
//! less than passing objects. src/js/runtime/instance.ts is the other side, and promises that all of it is consistent.
//! An operation returns why it failed, if it did.

mod area;
mod csr_host;
mod engine;
mod host;
mod order;
mod slot;
mod sparse;
mod statistics;
#[cfg(feature = "switches")]
mod switches;
mod views;

use crate::Error;
use crate::dtype::Dtype;
use crate::geometry::{Axis, Edges, Plan, Sliding};
use crate::operations::{Call, Input, OnCollision, Planes};
use crate::reduction::{Kind, Reduction};
use crate::runtime::memory::{Allocation, zeroed};
use crate::runtime::staging::Tensor;
use engine::{Engine, Slot, with_engine};
use host::JsHost;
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

/// With more than one thread, `initThreadPool` must make a worker for each of the others before the first operation.
#[wasm_bindgen(js_name = startEngine)]
pub fn start_engine(threads: usize, host: JsHost) {
    // Only a debug build has panic messages.
    if cfg!(debug_assertions) {
        console_error_panic_hook::set_once();
    }
    Engine::start(threads, host);
}

#[wasm_bindgen(js_name = lostFlagAddress)]
pub fn lost_flag_address() -> usize {
    with_engine(|engine| engine.runner.team.lost_flag() as usize)
}

#[wasm_bindgen(js_name = retireWorkers)]
pub fn retire_workers() {
    with_engine(|engine| engine.runner.team.retire());
}

#[wasm_bindgen(js_name = tilesDoneByWorkers)]
pub fn tiles_done_by_workers() -> f64 {
    with_engine(|engine| engine.runner.tiles_done_by_workers() as f64)
}

/// Also makes every axis a unit one.
#[wasm_bindgen(js_name = setPlanes)]
pub fn set_planes(outer: usize, inner: usize) {
    with_engine(|engine| {
        engine.plan = Plan::unpooled([outer, 1, 1, 1, inner]);
        engine.edges = Default::default();
    });
}

/// A kernel of 0 means adaptive windows.
#[wasm_bindgen(js_name = setAxis)]
#[allow(clippy::too_many_arguments)]
pub fn set_axis(
    axis: usize,
    in_size: usize,
    out_size: usize,
    kernel: usize,
    stride: usize,
    dilation: usize,
    pad_start: usize,
    pad_end: usize,
) {
    with_engine(|engine| {
        engine.plan.axes[axis] = match kernel {
            0 => Axis::adaptive(in_size, out_size),
            _ => Axis::sliding(in_size, out_size, Sliding { kernel, stride, dilation, pad_start, pad_end }),
        }
    });
}

#[wasm_bindgen(js_name = setBins)]
pub fn set_bins(axis: usize, in_size: usize, out_size: usize) {
    with_engine(|engine| engine.plan.axes[axis] = Axis::bins(in_size, out_size));
}

/// Returns the address at which `out_size + 1` edges are to be written for `setEdges`, or 0 if there is no room.
#[wasm_bindgen(js_name = reserveEdges)]
pub fn reserve_edges(axis: usize, out_size: usize) -> usize {
    let Ok(mut edges) = zeroed::<u32>(out_size as u64 + 1) else { return 0 };
    let address = edges.as_mut_ptr() as usize;
    with_engine(|engine| {
        engine.plan.axes[axis] = Axis::identity(1);
        engine.edges[axis] = edges;
    });
    address
}

#[wasm_bindgen(js_name = setEdges)]
pub fn set_edges(axis: usize, in_size: usize) {
    with_engine(|engine| {
        // SAFETY: the list is freed only together with the axis, and no copy of the plan outlives an operation.
        let edges = unsafe { &*std::ptr::from_ref(engine.edges[axis].as_slice()) };
        engine.plan.axes[axis] = Axis::between_edges(in_size, Edges::new(edges));
    });
}

#[wasm_bindgen(js_name = setReduction)]
pub fn set_reduction(kind: Kind, relu: bool, count_padding: bool, divisor: f64, p: f64) {
    with_engine(|engine| engine.reduction = Reduction::new(kind, relu, count_padding, divisor, p));
}

/// `mask_planes` is 0 without a mask, and else how many planes of `outer` share one of it.
#[wasm_bindgen(js_name = setMissing)]
pub fn set_missing(has_ignore: bool, ignore: f64, mask_planes: usize) {
    with_engine(|engine| (engine.ignore, engine.mask_planes) = (has_ignore.then_some(ignore), mask_planes));
}

/// `address` is in wasm memory if `is_resident`, and else in the array that the host has in this slot.
///
/// # Safety
/// As for `Tensor::resident`.
#[wasm_bindgen(js_name = setTensor)]
pub unsafe fn set_tensor(slot: usize, dtype: Dtype, is_resident: bool, address: usize) {
    let tensor = if is_resident {
        // SAFETY: the caller's promise.
        unsafe { Tensor::resident(address as *mut u8, dtype) }
    } else {
        Tensor::hosted(slot, address, dtype)
    };
    with_engine(|engine| engine.tensors[slot] = tensor);
}

#[wasm_bindgen(js_name = poolForward)]
pub fn pool_forward() -> Option<Error> {
    Engine::run(&|call, given| call.forward(given.plan, given.reduction, given.x, given.tensor(Slot::Result)))
}

/// Nothing has been set since `poolForward` last ran, which had no mask.
#[wasm_bindgen(js_name = poolForwardAgain)]
pub fn pool_forward_again() -> Option<Error> {
    with_engine(|Engine { runner, host, plan, reduction, ignore, tensors, kept, .. }| {
        // A schedule has chosen its kernels, and would not see one being switched off.
        if cfg!(feature = "switches") {
            *kept = Default::default();
        }
        let x = Input { tensor: tensors[Slot::X as usize], ignore: *ignore, mask: None };
        Call { runner, host }.forward_again(plan, *reduction, x, tensors[Slot::Result as usize], kept).err()
    })
}

#[wasm_bindgen(js_name = maxWithIndices)]
pub fn max_with_indices() -> Option<Error> {
    Engine::run(&|call, given| {
        let (y, indices) = (given.tensor(Slot::Result), given.tensor(Slot::Indices));
        call.max_with_indices(given.plan, given.reduction, given.x, [y, indices])
    })
}

#[wasm_bindgen(js_name = poolBackward)]
pub fn pool_backward() -> Option<Error> {
    Engine::run(&|call, given| {
        let (dy, dx) = (given.tensor(Slot::Dy), given.tensor(Slot::Result));
        call.backward(given.plan, given.reduction, given.x, dy, dx)
    })
}

#[wasm_bindgen]
pub fn scatter(outer: usize, pooled: usize, positions: usize, inner: usize, adds: bool) -> Option<Error> {
    Engine::run(&|call, given| {
        let [indices, values, result] = [Slot::X, Slot::Dy, Slot::Result].map(|slot| given.tensor(slot));
        let mode = if adds {
            OnCollision::for_gradient(given.plan.axes.each_ref(), values.dtype.width())
        } else {
            OnCollision::KeepLater
        };
        call.scatter(Planes { outer, pooled, positions, inner }, mode, values, indices, result)
    })
}

#[wasm_bindgen(js_name = swapAxes)]
pub fn swap_axes(batch: usize, rows: usize, columns: usize, inner: usize) -> Option<Error> {
    Engine::run(&|call, given| {
        call.swap_axes([batch, rows, columns, inner], given.tensor(Slot::X), given.tensor(Slot::Result))
    })
}

#[wasm_bindgen(js_name = countCells)]
pub fn count_non_zeros(cells: usize) -> Option<Error> {
    Engine::run(&|call, given| call.count_non_zeros(cells, given.tensor(Slot::X)).map(|count| given.counted.set(count)))
}

/// How many cells the last `countCells` found not to be zero.
#[wasm_bindgen(js_name = lastCount)]
pub fn last_count() -> usize {
    with_engine(|engine| engine.counted.get())
}
