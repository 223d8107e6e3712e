//! The host that the kernels see: it expands CSR inputs and compresses a CSR result, and leaves the rest to JavaScript.

use super::host::JsHost;
use super::slot::Slot;
use crate::Error;
use crate::runtime::staging::Host;
use crate::sparse::{Builder, Compressor, Csr};
use std::cell::RefCell;

pub struct Input {
    pub arrays: Builder,
    pub width: usize,
}

pub struct CsrHost {
    pub js: JsHost,
    /// Those of `Slot::X` and `Slot::Dy`.
    pub inputs: [Option<Input>; 2],
    pub compressor: RefCell<Option<Compressor>>,
    /// What following the entries gave.
    pub result: Option<Builder>,
}

impl CsrHost {
    pub fn new(js: JsHost) -> Self {
        Self { js, inputs: [None, None], compressor: RefCell::new(None), result: None }
    }

    /// Hands JavaScript some entries of the result, by writing it the words of their `Builder` that say where they are.
    pub fn deliver(&self, entries: &Builder) -> Result<(), Error> {
        // SAFETY: a `Builder` starts with five words, which have no padding.
        self.js.write(Slot::Result as usize, 0, unsafe { &*std::ptr::from_ref(entries).cast::<[u8; 20]>() })
    }

    #[inline(never)]
    pub fn input(&self, slot: usize) -> Option<Csr<'_>> {
        let Input { arrays, width } = self.inputs.get(slot)?.as_ref()?;
        // SAFETY: only `newSparse` makes an input, and its caller promises this.
        Some(unsafe { Csr::new(arrays.entries(), *width) })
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
            Some(compressor) if slot == Slot::Result as usize => {
                compressor.append(offset, from, &|entries| self.deliver(entries))
            }
            _ => self.js.write(slot, offset, from),
        }
    }

    fn cell(&self, slot: usize, offset: u64) -> f64 {
        self.js.cell(slot, offset)
    }
}
