//! A Metropolis search for groups of features whose sums predict targets linearly.
//!
//! The energy of a grouping is `samples / 2 * ln(residual sum of squares)` plus a price for each
//! member. Only inner products of the data are needed, so a step costs the same for any number of
//! samples.

use fastrand::Rng;
use multiversion::multiversion;

use crate::vectors::add_scaled;
use crate::{Error, Result};

/// The first temperature for each sample, and the last in all.
const HOT: f64 = 0.1;
const COLD: f64 = 0.02;
/// Keeps an empty or redundant group solvable, as a share of the features' mean sum of squares.
const RIDGE: f64 = 1e-9;
/// A step takes time in the cube of the number of groups.
const MOST_GROUPS: usize = 100;

/// Inner products of centred features and targets.
#[derive(Clone, Copy)]
pub struct Products<'a> {
    /// (features, features)
    pub gram: &'a [f64],
    /// (features, targets)
    pub cross: &'a [f64],
    /// The targets' sum of squares.
    pub total: f64,
    /// The number of samples.
    pub samples: usize,
}

/// One run of the search.
#[derive(Clone, Copy)]
pub struct Schedule {
    /// The number of groups.
    pub n_groups: usize,
    /// The energy of one member: 1 gives Akaike's criterion.
    pub price: f64,
    /// The number of proposals.
    pub steps: usize,
    /// Fixes the result.
    pub seed: u64,
}

/// Each feature's group, or -1 for none, in the grouping of least energy that was visited.
///
/// # Errors
///
/// If there are no features or targets, not 1 to 100 groups, or products that disagree in shape or
/// are not finite.
pub fn anneal(products: Products, schedule: Schedule) -> Result<Vec<i64>> {
    let n_features = products.gram.len().isqrt();
    let k = schedule.n_groups;
    if !(1..=MOST_GROUPS).contains(&k)
        || products.cross.is_empty()
        || n_features * n_features != products.gram.len()
        || !products.cross.len().is_multiple_of(n_features)
    {
        return Err(Error::InvalidInput(
            "the search needs 1 to 100 groups, a square gram and a row of cross for each feature"
                .into(),
        ));
    }
    // A feature that is not finite shows on the diagonal.
    let squares = products.gram.iter().step_by(n_features + 1);
    let scalars = [&products.total, &schedule.price];
    if !squares
        .chain(products.cross)
        .chain(scalars)
        .all(|x| x.is_finite())
    {
        return Err(Error::InvalidInput(
            "the products and the price must be finite".into(),
        ));
    }
    Ok(search(products, schedule))
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn search(products: Products, schedule: Schedule) -> Vec<i64> {
    let (n_features, k) = (products.gram.len().isqrt(), schedule.n_groups);
    let mut chain = Chain::new(products, n_features, k);
    let mut rng = Rng::with_seed(schedule.seed);
    let mut temperature = (HOT * products.samples as f64).max(COLD);
    let cooling = (COLD / temperature).powf(1.0 / schedule.steps as f64);
    let mut misfit = chain.misfit(0.0);
    let (mut members, mut least, mut best) = (0.0, misfit, chain.labels.clone());
    for _ in 0..schedule.steps {
        temperature *= cooling;
        let feature = rng.usize(..n_features);
        let from = chain.labels[feature];
        let to = (from + rng.usize(1..=k)) % (k + 1);
        let joined = f64::from(i8::from(from == k) - i8::from(to == k));
        let proposed = chain.propose(feature, to);
        if proposed - misfit + schedule.price * joined < -temperature * rng.f64().ln() {
            chain.accept(feature, to);
            (misfit, members) = (proposed, members + joined);
            if misfit + schedule.price * members < least {
                least = misfit + schedule.price * members;
                best.copy_from_slice(&chain.labels);
            }
        }
    }
    best.iter()
        .map(|&label| if label == k { -1 } else { label as i64 })
        .collect()
}

/// A grouping. The label `n_groups` stands for no group.
struct Chain<'a> {
    products: Products<'a>,
    n_groups: usize,
    n_targets: usize,
    labels: Vec<usize>,
    /// (groups, features) The product of each group's sum with each feature.
    overlaps: Vec<f64>,
    /// (groups, groups + targets) The normal equations of the sums, now and as last proposed.
    equations: Vec<f64>,
    proposed: Vec<f64>,
    scratch: Vec<f64>,
}

impl<'a> Chain<'a> {
    fn new(products: Products<'a>, n_features: usize, n_groups: usize) -> Self {
        let n_targets = products.cross.len() / n_features;
        let trace: f64 = products.gram.iter().step_by(n_features + 1).sum();
        let mut equations = vec![0.0; n_groups * (n_groups + n_targets)];
        for diagonal in equations.iter_mut().step_by(n_groups + n_targets + 1) {
            *diagonal = (RIDGE * trace / n_features as f64).max(f64::MIN_POSITIVE);
        }
        Self {
            products,
            n_groups,
            n_targets,
            labels: vec![n_groups; n_features],
            overlaps: vec![0.0; n_groups * n_features],
            proposed: equations.clone(),
            scratch: equations.clone(),
            equations,
        }
    }

    fn misfit(&self, explained: f64) -> f64 {
        let Products { total, samples, .. } = self.products;
        0.5 * samples as f64 * (total - explained).max(RIDGE * total).ln()
    }

    /// The misfit if `feature` moved to group `to`.
    fn propose(&mut self, feature: usize, to: usize) -> f64 {
        let (k, n_features) = (self.n_groups, self.labels.len());
        let width = k + self.n_targets;
        let change =
            |group| f64::from(i8::from(group == to) - i8::from(group == self.labels[feature]));
        let overlap = |group: usize| self.overlaps[group * n_features + feature];
        let square = self.products.gram[feature * n_features + feature];
        let cross = &self.products.cross[feature * self.n_targets..][..self.n_targets];
        self.proposed.copy_from_slice(&self.equations);
        for (a, row) in self.proposed.chunks_exact_mut(width).enumerate() {
            let (of_sums, of_targets) = row.split_at_mut(k);
            for (b, entry) in of_sums.iter_mut().enumerate() {
                *entry += change(a) * (overlap(b) + change(b) * square) + change(b) * overlap(a);
            }
            add_scaled(of_targets, change(a), cross);
        }

        self.scratch.copy_from_slice(&self.proposed);
        let mut explained = 0.0;
        for pivot in 0..k {
            let (row, below) = self.scratch[pivot * width..].split_at_mut(width);
            explained += row[k..].iter().map(|value| value * value).sum::<f64>() / row[pivot];
            for other in below.chunks_exact_mut(width) {
                add_scaled(other, -other[pivot] / row[pivot], row);
            }
        }
        self.misfit(explained)
    }

    /// Make the move that was last proposed.
    #[inline(always)]
    fn accept(&mut self, feature: usize, to: usize) {
        let n_features = self.labels.len();
        let products = &self.products.gram[feature * n_features..][..n_features];
        for (group, sign) in [(self.labels[feature], -1.0), (to, 1.0)] {
            if let Some(overlaps) = self.overlaps.chunks_exact_mut(n_features).nth(group) {
                add_scaled(overlaps, sign, products);
            }
        }
        self.labels[feature] = to;
        std::mem::swap(&mut self.equations, &mut self.proposed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCHEDULE: Schedule = Schedule {
        n_groups: 2,
        price: 1.0,
        steps: 5000,
        seed: 0,
    };

    #[test]
    fn groups_orthonormal_features_by_their_coefficients() {
        let gram: Vec<_> = (0..36).map(|cell| f64::from(cell % 7 == 0)).collect();
        let cross = [2.0, -1.0, 0.0, 2.0, -1.0, 0.0];
        let products = Products {
            gram: &gram,
            cross: &cross,
            total: 10.1,
            samples: 100,
        };
        let labels = anneal(products, SCHEDULE).unwrap();
        let (a, b) = (labels[0], labels[1]);
        assert!(a + b == 1 && labels == [a, b, -1, a, b, -1]);
    }

    #[test]
    fn refuses_shapes_that_disagree() {
        let products = Products {
            gram: &[1.0; 4],
            cross: &[1.0; 3],
            total: 1.0,
            samples: 9,
        };
        assert!(anneal(products, SCHEDULE).is_err());
    }
}
