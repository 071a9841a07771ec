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

/// The highest value, or minus infinity. Separate lanes spare each comparison a wait for the last.
#[inline(always)]
pub(crate) fn highest(values: &[f64]) -> f64 {
    let higher = |a: f64, b: f64| if b > a { b } else { a };
    let (blocks, rest) = values.as_chunks::<8>();
    let lanes = blocks.iter().fold([f64::NEG_INFINITY; 8], |lanes, block| {
        std::array::from_fn(|at| higher(lanes[at], block[at]))
    });
    (lanes.iter().chain(rest).copied()).fold(f64::NEG_INFINITY, higher)
}
