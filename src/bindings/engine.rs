//! The state of an instance. It is a static, since an exported struct costs each method a check of its borrow.

use super::csr_host::CsrHost;
use super::host::JsHost;
pub use super::slot::Slot;
use crate::Error;
use crate::dtype::Dtype;
use crate::geometry::Plan;
use crate::operations::{Call, Input, Kept, MaskTensor};
use crate::reduction::Reduction;
use crate::runtime::staging::{Runner, Tensor};
use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;

const SLOTS: usize = Slot::Statistic as usize + 10;

pub struct Engine {
    pub runner: Runner,
    pub host: CsrHost,
    pub plan: Plan,
    /// What the axes of the plan that have edges refer to.
    pub edges: [Vec<u32>; 3],
    pub reduction: Reduction,
    pub ignore: Option<f64>,
    /// 0 if there is no mask.
    pub mask_planes: usize,
    pub tensors: [Tensor; SLOTS],
    pub counted: Cell<usize>,
    pub kept: Kept,
}

/// What JavaScript has set for a dense operation.
pub struct Given<'a> {
    pub plan: &'a Plan,
    pub reduction: Reduction,
    pub x: Input,
    pub tensors: &'a [Tensor; SLOTS],
    pub counted: &'a Cell<usize>,
}

impl Given<'_> {
    pub fn tensor(&self, slot: Slot) -> Tensor {
        self.tensors[slot as usize]
    }
}

struct OfCaller(UnsafeCell<MaybeUninit<Engine>>);

// SAFETY: the workers' glue offers no export that reaches it.
unsafe impl Sync for OfCaller {}

static ENGINE: OfCaller = OfCaller(UnsafeCell::new(MaybeUninit::uninit()));

#[inline(always)]
pub fn with_engine<R>(run: impl FnOnce(&mut Engine) -> R) -> R {
    // SAFETY: instance.ts starts the engine first, and the host calls no export that uses it.
    run(unsafe { (*ENGINE.0.get()).assume_init_mut() })
}

impl Engine {
    pub fn start(threads: usize, host: JsHost) {
        // SAFETY: no other export is running.
        unsafe { &mut *ENGINE.0.get() }.write(Self {
            runner: Runner::new(threads, super::host::now),
            host: CsrHost::new(host),
            plan: Plan::unpooled([1; 5]),
            edges: Default::default(),
            reduction: Reduction::Max { relu: false },
            tensors: [Tensor::hosted(0, 0, Dtype::Float32); SLOTS],
            ignore: None,
            mask_planes: 0,
            counted: Cell::new(0),
            kept: Kept::default(),
        });
    }

    #[inline(never)]
    pub fn run(operation: &dyn Fn(&mut Call, &Given) -> Result<(), Error>) -> Option<Error> {
        with_engine(|Self { runner, host, plan, reduction, ignore, mask_planes, tensors, counted, kept, .. }| {
            *kept = Kept::default();
            let mask =
                (*mask_planes > 0).then_some(MaskTensor { tensor: tensors[Slot::Mask as usize], planes: *mask_planes });
            let x = Input { tensor: tensors[Slot::X as usize], ignore: *ignore, mask };
            operation(&mut Call { runner, host }, &Given { plan, reduction: *reduction, x, tensors, counted }).err()
        })
    }
}
