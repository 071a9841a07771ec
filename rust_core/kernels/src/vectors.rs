//! Arithmetic on slices.

use std::ops::{AddAssign, Mul};

/// `sums += factor * values`
#[inline(always)]
pub(crate) fn add_scaled<T: Copy + AddAssign + Mul<Output = T>>(
    sums: &mut [T],
    factor: T,
    values: &[T],
) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += factor * *value;
    }
}
