//! A few unweighted groups of features whose sums come closest to a dense linear model.
//!
//! Members are picked one at a time, each with a weight of its own. The two groups whose weights
//! differ least are then merged, again and again. At each number of groups, every member in turn
//! gives up its place to whichever feature, in whichever group, serves best.

use multiversion::multiversion;

use crate::vectors::{add_scaled, highest};
use crate::{Error, Result};

const MOST_SWEEPS: usize = 4;
/// Keeps a redundant group solvable, as a share of its own sum of squares.
const RIDGE: f64 = 1e-9;
/// A step takes time in the cube of the number of members.
const MOST_MEMBERS: usize = 256;

/// (`most_groups`, features) Each feature's group, or -1, for 1 to `most_groups` groups.
///
/// `gram` is the (features, features) inner products of the features, and `cross` their (features,
/// targets) inner products with what is to be approximated. Each grouping has at most `n_members`
/// members, and has fewer groups than its row allows only if too few features are of any use.
///
/// # Errors
///
/// If the shapes disagree, a number is not finite, or either count is not from 1 to 256.
pub fn distil(
    gram: &[f64],
    cross: &[f64],
    n_members: usize,
    most_groups: usize,
) -> Result<Vec<i64>> {
    let n_features = gram.len().isqrt();
    if cross.is_empty()
        || n_features * n_features != gram.len()
        || !cross.len().is_multiple_of(n_features)
        || ![n_members, most_groups]
            .iter()
            .all(|count| (1..=MOST_MEMBERS).contains(count))
        || !gram
            .iter()
            .step_by(n_features + 1)
            .chain(cross)
            .all(|x| x.is_finite())
    {
        return Err(Error::InvalidInput(
            "distilling needs a finite square gram, a row of cross for each feature, and 1 to 256 \
             members and groups"
                .into(),
        ));
    }
    Ok(search(Grouping::new(gram, cross), n_members, most_groups))
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn search(mut grouping: Grouping, n_members: usize, most_groups: usize) -> Vec<i64> {
    let n_features = grouping.squares.len();
    while grouping.groups.len() < n_members && grouping.add_singleton() {}
    let mut labels = vec![-1; most_groups * n_features];
    for (fewer, row) in labels.chunks_exact_mut(n_features).enumerate().rev() {
        while grouping.groups.len() > fewer + 1 {
            grouping.merge_closest();
        }
        let mut polished = grouping.clone();
        for _ in 0..MOST_SWEEPS {
            if !polished.sweep() {
                break;
            }
        }
        for (number, group) in polished.groups.iter().enumerate() {
            group
                .members
                .iter()
                .for_each(|&member| row[member] = number as i64);
        }
    }
    labels
}

#[derive(Clone)]
struct Group {
    members: Vec<usize>,
    /// (features,) The product of the group's sum with each feature.
    overlaps: Vec<f64>,
}

#[derive(Clone)]
struct Grouping<'a> {
    gram: &'a [f64],
    /// (targets, features)
    cross: Vec<Vec<f64>>,
    squares: Vec<f64>,
    groups: Vec<Group>,
}

/// The least-squares fit of the groups' sums.
struct Fit {
    /// (groups, groups) The inverse of the sums' inner products.
    inverse: Vec<Vec<f64>>,
    /// (groups, targets)
    slopes: Vec<Vec<f64>>,
}

impl<'a> Grouping<'a> {
    fn new(gram: &'a [f64], cross: &[f64]) -> Self {
        let n_features = gram.len().isqrt();
        let n_targets = cross.len() / n_features;
        Self {
            gram,
            cross: (0..n_targets)
                .map(|target| cross[target..].iter().step_by(n_targets).copied().collect())
                .collect(),
            squares: gram.iter().step_by(n_features + 1).copied().collect(),
            groups: Vec::new(),
        }
    }

    fn products(&self, feature: usize) -> &'a [f64] {
        &self.gram[feature * self.squares.len()..][..self.squares.len()]
    }

    fn fit(&self) -> Fit {
        let total = |group: &Group, values: &[f64]| group.members.iter().map(|&m| values[m]).sum();
        let row = |a| self.groups.iter().map(|b| total(a, &b.overlaps)).collect();
        let inverse = invert(self.groups.iter().map(row).collect());
        let mut slopes = vec![vec![0.0; self.cross.len()]; self.groups.len()];
        for (group, column) in self.groups.iter().zip(&inverse) {
            let crossed: Vec<f64> = self.cross.iter().map(|cross| total(group, cross)).collect();
            for (slope, &entry) in slopes.iter_mut().zip(column) {
                add_scaled(slope, entry, &crossed);
            }
        }
        Fit { inverse, slopes }
    }

    /// (targets, features) The product of each feature with what these slopes leave unexplained.
    #[inline(always)]
    fn unexplained(&self, slopes: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let mut left = self.cross.clone();
        for (group, slope) in self.groups.iter().zip(slopes) {
            for (left, &slope) in left.iter_mut().zip(slope) {
                add_scaled(left, -slope, &group.overlaps);
            }
        }
        left
    }

    /// The feature outside every group that gains most, and its gain, if that is above 0
    /// and at least `floor`.
    #[inline(always)]
    fn best_outsider(&self, gains: &mut [f64], floor: f64) -> Option<(usize, f64)> {
        for &member in self.groups.iter().flat_map(|group| &group.members) {
            gains[member] = 0.0;
        }
        let most = highest(gains);
        if most <= 0.0 || most < floor {
            return None;
        }
        Some((gains.iter().position(|&gain| gain == most)?, most))
    }

    /// A step of orthogonal matching pursuit. False if no feature helps.
    #[inline(always)]
    fn add_singleton(&mut self) -> bool {
        let mut gains = vec![0.0; self.squares.len()];
        for left in self.unexplained(&self.fit().slopes) {
            for ((gain, left), square) in gains.iter_mut().zip(left).zip(&self.squares) {
                *gain += left * left / square.max(f64::MIN_POSITIVE);
            }
        }
        let Some((feature, _)) = self.best_outsider(&mut gains, 0.0) else {
            return false;
        };
        self.groups.push(Group {
            members: vec![feature],
            overlaps: self.products(feature).to_vec(),
        });
        true
    }

    /// Join the two groups that lose least by sharing their slopes.
    fn merge_closest(&mut self) {
        let Fit { inverse, slopes } = self.fit();
        let loss = |&(a, b): &(usize, usize)| {
            let gaps = slopes[a]
                .iter()
                .zip(&slopes[b])
                .map(|(x, y)| (x - y).powi(2));
            gaps.sum::<f64>() / (inverse[a][a] + inverse[b][b] - 2.0 * inverse[a][b])
        };
        let pairs = (0..self.groups.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        let ((a, b), _) = pairs
            .map(|pair| (pair, loss(&pair)))
            .min_by(|x, y| x.1.total_cmp(&y.1))
            .expect("there are two groups");
        let Group { members, overlaps } = self.groups.remove(b);
        self.groups[a].members.extend(members);
        add_scaled(&mut self.groups[a].overlaps, 1.0, &overlaps);
    }

    /// Offer each member's place to all features. True if any changed hands.
    #[inline(always)]
    fn sweep(&mut self) -> bool {
        let places: Vec<(usize, usize)> = (self.groups.iter().enumerate())
            .flat_map(|(number, group)| group.members.iter().map(move |&member| (member, number)))
            .collect();
        let mut changed = false;
        for (member, from) in places {
            // The last member stays, so that the group does.
            if self.groups[from].members.len() == 1 {
                continue;
            }
            let slopes = self.fit().slopes;
            self.shift(member, from, -1.0);
            let successor = self.best_place(&slopes);
            if let Some((feature, to)) = successor {
                self.shift(feature, to, 1.0);
            }
            changed |= successor != Some((member, from));
        }
        changed
    }

    /// The feature and the group whose union lowers the error most, at fixed slopes.
    #[inline(always)]
    fn best_place(&self, slopes: &[Vec<f64>]) -> Option<(usize, usize)> {
        let unexplained = self.unexplained(slopes);
        let mut gains = vec![0.0; self.squares.len()];
        let (mut best, mut most) = (None, 0.0);
        for (group, slope) in slopes.iter().enumerate() {
            let length: f64 = slope.iter().map(|slope| slope * slope).sum();
            for (gain, square) in gains.iter_mut().zip(&self.squares) {
                *gain = -length * square;
            }
            for (left, slope) in unexplained.iter().zip(slope) {
                add_scaled(&mut gains, 2.0 * slope, left);
            }
            if let Some((feature, gain)) = self.best_outsider(&mut gains, most) {
                (best, most) = (Some((feature, group)), gain);
            }
        }
        best
    }

    /// Put a feature into a group, or with a `sign` of -1 take it out.
    #[inline(always)]
    fn shift(&mut self, feature: usize, group: usize, sign: f64) {
        let products = self.products(feature);
        let group = &mut self.groups[group];
        add_scaled(&mut group.overlaps, sign, products);
        if sign > 0.0 {
            group.members.push(feature);
        } else {
            group.members.retain(|&member| member != feature);
        }
    }
}

/// Gauss-Jordan elimination, which needs no pivoting on a positive definite matrix.
fn invert(mut matrix: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    for (at, row) in matrix.iter_mut().enumerate() {
        row[at] = (row[at] * (1.0 + RIDGE)).max(f64::MIN_POSITIVE);
    }
    for at in 0..matrix.len() {
        let mut pivot_row = std::mem::take(&mut matrix[at]);
        let pivot = std::mem::replace(&mut pivot_row[at], 1.0);
        pivot_row.iter_mut().for_each(|entry| *entry /= pivot);
        for row in matrix.iter_mut().filter(|row| !row.is_empty()) {
            let factor = std::mem::take(&mut row[at]);
            add_scaled(row, -factor, &pivot_row);
        }
        matrix[at] = pivot_row;
    }
    matrix
}

#[cfg(test)]
mod tests {
    use super::*;

    fn identity(size: usize) -> Vec<f64> {
        (0..size * size)
            .map(|cell| f64::from(cell % (size + 1) == 0))
            .collect()
    }

    #[test]
    fn orthonormal_features_are_grouped_by_their_weights() {
        let labels = distil(&identity(6), &[2.0, -1.0, 0.0, 2.1, -1.1, 0.1], 4, 2).unwrap();
        assert_eq!(labels[..6], [0, -1, -1, 0, -1, -1]);
        assert_eq!(labels[6..], [0, 1, -1, 0, 1, -1]);
    }

    #[test]
    fn nothing_to_approximate_gives_no_members() {
        assert_eq!(distil(&identity(2), &[0.0; 2], 4, 1).unwrap(), [-1, -1]);
    }

    #[test]
    fn the_inverse_undoes_the_matrix() {
        let inverse = invert(vec![vec![2.0, 1.0], vec![1.0, 1.0]]).concat();
        for (found, expected) in inverse.iter().zip([1.0, -1.0, -1.0, 2.0]) {
            assert!((found - expected).abs() < 1e-6);
        }
    }

    #[test]
    fn refuses_shapes_that_disagree() {
        assert!(distil(&[1.0; 4], &[1.0; 3], 1, 1).is_err());
        assert!(distil(&[1.0; 4], &[1.0; 2], 0, 1).is_err());
    }
}
