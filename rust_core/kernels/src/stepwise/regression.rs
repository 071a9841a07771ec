//! Least squares on the groups' sums, and what it would leave if any one feature moved.
//!
//! Each feature has a lane of its own, so every width of vector gives the same bits.

use std::array::from_fn;
use std::f32::consts::{FRAC_1_SQRT_2, LN_2};

use multiversion::multiversion;

use crate::vectors::add_scaled;
use crate::{Error, Result};

const LANES: usize = 32;
/// Samples are added up this many at a time, which bounds the rounding and stays in the cache.
const STRETCH: usize = 64;
/// A sum that keeps less of its variance than this, beside the other inputs, is rounding error.
const REDUNDANT: f32 = 1e-4;
/// No fit counts as leaving less than this share of the targets.
const EXACT: f32 = 1e-5;
const LEAST_MEAN: f32 = 1e-30;

type Lanes = [f32; LANES];

/// One training set.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    /// (samples, features) None is negative.
    pub values: &'a [f32],
    /// (targets, samples)
    pub targets: &'a [f32],
    /// (any, samples) Orthonormal rows that span the covariates and a constant.
    pub known: &'a [f32],
    /// The number of samples.
    pub n_samples: usize,
    /// If given, the line takes the logarithm of each sum plus this share of its mean.
    pub log_offset: Option<f32>,
}

pub(super) struct Regression {
    pub n_features: usize,
    n_samples: usize,
    /// (blocks of features, samples) At least one feature of zeros fills up the last block.
    values: Vec<Lanes>,
    means: Vec<Lanes>,
    known: Vec<f32>,
    /// What `known` leaves of them.
    targets: Vec<f32>,
    least_error: f32,
    log_offset: Option<f32>,
}

impl Regression {
    pub fn new(data: Data) -> Result<Self> {
        let n_samples = data.n_samples;
        let is_sound = |rows: &[f32]| {
            let is_finite = rows.iter().fold(true, |all, each| all & each.is_finite());
            is_finite && !rows.is_empty() && rows.len().is_multiple_of(n_samples)
        };
        if ![data.values, data.targets, data.known]
            .into_iter()
            .all(is_sound)
        {
            return Err(Error::InvalidInput(
                "the values, targets and covariates must be finite, and cover every sample".into(),
            ));
        }
        let n_features = data.values.len() / n_samples;
        let mut values = vec![[0.0; LANES]; (n_features / LANES + 1) * n_samples];
        let mut totals = vec![[0.0; LANES]; n_features / LANES + 1];
        for (sample, row) in data.values.chunks(n_features).enumerate() {
            for (block, part) in row.chunks(LANES).enumerate() {
                values[block * n_samples + sample][..part.len()].copy_from_slice(part);
                for (total, &value) in totals[block].iter_mut().zip(part) {
                    *total += f64::from(value);
                }
            }
        }
        let mut targets = data.targets.to_vec();
        remove(&mut targets, data.known, n_samples);
        let mean = |total: f64| (total / n_samples as f64) as f32;
        Ok(Self {
            n_features,
            n_samples,
            values,
            means: totals.iter().map(|block| block.map(mean)).collect(),
            known: data.known.to_vec(),
            least_error: EXACT * dot(&targets, &targets) + 1e-12,
            targets,
            log_offset: data.log_offset,
        })
    }

    /// (samples,) The sum of a group's members.
    pub fn sum(&self, labels: &[i64], group: usize) -> Vec<f32> {
        let mut sums = vec![0.0; self.n_samples];
        for member in (0..labels.len()).filter(|&feature| labels[feature] == group as i64) {
            let block = &self.values[member / LANES * self.n_samples..];
            for (sum, values) in sums.iter_mut().zip(block) {
                *sum += values[member % LANES];
            }
        }
        sums
    }

    /// Minus twice the log-likelihood of a sum of squared errors, up to a constant.
    pub fn misfit(&self, error: f32) -> f64 {
        self.n_samples as f64 * f64::from(error.max(self.least_error)).ln()
    }

    pub fn error(&self, sums: &[Vec<f32>]) -> f32 {
        let (_, left) = fit(self, sums, None);
        dot(&left, &left)
    }

    /// The error if each feature joined the group or, being a member, left; and the error now.
    pub fn errors_if_moved(
        &self,
        labels: &[i64],
        sums: &[Vec<f32>],
        group: usize,
    ) -> (Vec<f32>, f32) {
        let (basis, left) = fit(self, sums, Some(group));
        let mut signs = vec![[1.0; LANES]; self.means.len()];
        for (sign, &label) in signs.as_flattened_mut().iter_mut().zip(labels) {
            *sign = if label == group as i64 { -1.0 } else { 1.0 };
        }
        let mut errors = errors_with(self, &sums[group], &signs, &basis, &left);
        let now = errors[self.n_features];
        errors.truncate(self.n_features);
        (errors, now)
    }
}

/// Orthonormal rows that span all inputs but the `skipped` sum, and what they leave unexplained.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn fit(data: &Regression, sums: &[Vec<f32>], skipped: Option<usize>) -> (Vec<f32>, Vec<f32>) {
    let (mut basis, mut left) = (data.known.clone(), data.targets.clone());
    for (group, sum) in sums.iter().enumerate() {
        if skipped == Some(group) {
            continue;
        }
        let mean = mean(sum).max(LEAST_MEAN);
        let mut new = sum.clone();
        for value in &mut new {
            *value = input(*value, 1.0 / mean, data.log_offset);
        }
        let whole = dot(&new, &new);
        remove(&mut new, &basis, data.n_samples);
        let unshared = dot(&new, &new);
        if unshared > REDUNDANT * whole {
            new.iter_mut().for_each(|value| *value /= unshared.sqrt());
            remove(&mut left, &new, data.n_samples);
            basis.append(&mut new);
        }
    }
    (basis, left)
}

/// (features,) What stays of `left` when `sum`, plus each feature times its sign, joins `basis`.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn errors_with(
    data: &Regression,
    sum: &[f32],
    signs: &[Lanes],
    basis: &[f32],
    left: &[f32],
) -> Vec<f32> {
    let (n, mean, error) = (data.n_samples, mean(sum), dot(left, left));
    let rows: Vec<&[f32]> = basis.chunks(n).chain(left.chunks(n)).collect();
    let mut errors = Vec::with_capacity(signs.len() * LANES);
    let mut products = vec![[0.0; LANES]; rows.len()];
    let mut inputs = [[0.0; LANES]; STRETCH];
    for ((block, means), signs) in data.values.chunks(n).zip(&data.means).zip(signs) {
        let scales: Lanes = from_fn(|at| 1.0 / (mean + signs[at] * means[at]).max(LEAST_MEAN));
        let mut whole = [0.0; LANES];
        products.fill([0.0; LANES]);
        for start in (0..n).step_by(STRETCH) {
            let inputs = &mut inputs[..STRETCH.min(n - start)];
            let mut squares = [0.0; LANES];
            for ((own, values), sum) in inputs.iter_mut().zip(&block[start..]).zip(&sum[start..]) {
                for at in 0..LANES {
                    own[at] = input(sum + signs[at] * values[at], scales[at], data.log_offset);
                    squares[at] += own[at] * own[at];
                }
            }
            add_scaled(&mut whole, 1.0, &squares);
            for (product, row) in products.iter_mut().zip(&rows) {
                let mut part = [0.0; LANES];
                for (own, &factor) in inputs.iter().zip(&row[start..]) {
                    add_scaled(&mut part, factor, own);
                }
                add_scaled(product, 1.0, &part);
            }
        }
        let (shared, explained) = products.split_at(basis.len() / n);
        let (shared, explained) = (sum_of_squares(shared), sum_of_squares(explained));
        errors.extend::<Lanes>(from_fn(|at| {
            let unshared = whole[at] - shared[at];
            let is_new = unshared > REDUNDANT * whole[at];
            let gain = if is_new {
                explained[at] / unshared
            } else {
                0.0
            };
            (error - gain).max(data.least_error)
        }));
    }
    errors
}

/// What the line takes, up to a scale and a shift. `scale` is 1 over the mean of the sums.
#[inline(always)]
fn input(sum: f32, scale: f32, log_offset: Option<f32>) -> f32 {
    let relative = if sum > 0.0 { sum * scale } else { 0.0 };
    match log_offset {
        Some(offset) => ln(relative + offset),
        None => relative - 1.0,
    }
}

/// The logarithm of a positive number, in operations that vectorise, which `f32::ln` does not.
#[inline(always)]
fn ln(value: f32) -> f32 {
    const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;
    // `value` is `near_one` times a power of 2, and ln(x) = 2 atanh((x - 1) / (x + 1)).
    let power =
        (value.to_bits() as i32).wrapping_sub(FRAC_1_SQRT_2.to_bits() as i32) >> MANTISSA_BITS;
    let near_one = f32::from_bits(
        value
            .to_bits()
            .wrapping_sub((power << MANTISSA_BITS) as u32),
    );
    let t = (near_one - 1.0) / (near_one + 1.0);
    let s = t * t;
    power as f32 * LN_2 + t * (2.0 + s * (2.0 / 3.0 + s * (2.0 / 5.0 + s * (2.0 / 7.0))))
}

/// Take from each of `rows` what the orthonormal rows of `basis` span.
#[inline(always)]
fn remove(rows: &mut [f32], basis: &[f32], n_samples: usize) {
    for row in rows.chunks_mut(n_samples) {
        for direction in basis.chunks(n_samples) {
            let shared = dot(row, direction);
            add_scaled(row, -shared, direction);
        }
    }
}

#[inline(always)]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut sums = [0.0; LANES / 2];
    let ((a, a_rest), (b, b_rest)) = (
        a.as_chunks::<{ LANES / 2 }>(),
        b.as_chunks::<{ LANES / 2 }>(),
    );
    for (a, b) in a.iter().zip(b) {
        sums = from_fn(|at| sums[at] + a[at] * b[at]);
    }
    let rest = a_rest.iter().zip(b_rest).map(|(a, b)| a * b);
    sums.into_iter().chain(rest).sum()
}

#[inline(always)]
fn mean(values: &[f32]) -> f32 {
    (values.iter().copied().map(f64::from).sum::<f64>() / values.len() as f64) as f32
}

#[inline(always)]
fn sum_of_squares(rows: &[Lanes]) -> Lanes {
    (rows.iter()).fold([0.0; LANES], |sums, row| {
        from_fn(|at| sums[at] + row[at] * row[at])
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_logarithm_is_right_to_single_precision() {
        for step in -3000..15000 {
            let value = (step as f32 / 1000.0).exp();
            let error = f64::from(super::ln(value)) - f64::from(value).ln();
            assert!(error.abs() < 2e-7 * f64::from(value.ln().abs().max(1.0)));
        }
    }
}
