//! A place in a kernel's source or destination.

/// A place in a buffer of values, and the same place in the buffer of their labels if the reducer has those.
#[derive(Clone, Copy)]
pub struct Cursor {
    pub values: *mut u8,
    pub labels: *mut u8,
    /// The addresses of the buffer's ends, against which a debug build checks every load and store.
    #[cfg(debug_assertions)]
    bounds: [usize; 2],
}

impl Cursor {
    /// Kernels write only through the cursor of their destination.
    pub fn new<T>(values: *const [T], labels: *const [T]) -> Self {
        debug_assert_eq!(values.len(), labels.len());
        Self {
            values: values.cast::<u8>().cast_mut(),
            labels: labels.cast::<u8>().cast_mut(),
            #[cfg(debug_assertions)]
            bounds: [values.addr(), values.addr() + values.len() * size_of::<T>()],
        }
    }

    /// The address of `bytes` of values, which a debug build checks to be in the buffer.
    #[inline(always)]
    #[track_caller]
    pub fn checked(self, bytes: usize) -> *mut u8 {
        debug_assert!(self.has(bytes), "{bytes} bytes reach outside their buffer");
        self.values
    }

    #[cfg(debug_assertions)]
    fn has(self, bytes: usize) -> bool {
        let ([start, end], here) = (self.bounds, self.values.addr());
        (start..=end).contains(&here) && bytes <= end - here
    }

    #[cfg(not(debug_assertions))]
    fn has(self, _: usize) -> bool {
        true
    }

    #[inline(always)]
    pub fn skip(mut self, bytes: usize) -> Self {
        (self.values, self.labels) = (self.values.wrapping_add(bytes), self.labels.wrapping_add(bytes));
        self
    }

    /// Like `skip`, but a constant distance becomes part of the load or store.
    ///
    /// # Safety
    /// The result stays inside the buffers.
    #[inline(always)]
    pub unsafe fn add(mut self, bytes: usize) -> Self {
        // SAFETY: the caller's promise.
        (self.values, self.labels) = unsafe { (self.checked(bytes).add(bytes), self.labels.add(bytes)) };
        self
    }
}
