//! Tensors with strides.
