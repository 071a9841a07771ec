//! Least squares in a few unknowns, each between zero and an upper bound.

/// A pivot this far below its diagonal entry marks an unknown that the others already explain.
const DEPENDENT: f64 = 1e-13;
/// How much more a binding limit weighs than the data.
const LIMIT_WEIGHT: f64 = 1e6;

pub fn dot<const N: usize>(a: &[f64; N], b: &[f64; N]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The inequality `row . x <= most`.
#[derive(Clone, Copy)]
pub struct Limit<const N: usize> {
    pub row: [f64; N],
    pub most: f64,
}

/// A weighted sum of squares `(row . x - target)^2`, held as its normal equations.
#[derive(Clone, Copy)]
pub struct Quadratic<const N: usize> {
    gram: [[f64; N]; N],
    cross: [f64; N],
}

impl<const N: usize> Quadratic<N> {
    pub const ZERO: Self = Self {
        gram: [[0.0; N]; N],
        cross: [0.0; N],
    };

    pub fn add(&mut self, row: &[f64; N], target: f64, weight: f64) {
        for i in 0..N {
            let weighted = weight * row[i];
            self.cross[i] += weighted * target;
            for (entry, value) in self.gram[i].iter_mut().zip(row) {
                *entry += weighted * value;
            }
        }
    }

    /// With Marquardt's pull towards `centre`.
    pub fn damped(mut self, centre: &[f64; N], damping: f64) -> Self {
        for (i, centre) in centre.iter().enumerate() {
            let pull = damping * self.gram[i][i];
            self.gram[i][i] += pull;
            self.cross[i] += pull * centre;
        }
        self
    }

    /// The minimum in the box and, to about one part in a million, within `limit`.
    ///
    /// The problem is convex, so a limit that the free minimum breaks holds with equality.
    pub fn minimise(&self, start: [f64; N], upper: &[f64; N], limit: Option<Limit<N>>) -> [f64; N] {
        let free = self.minimise_in_box(start, upper);
        let Some(Limit { row, most }) = limit.filter(|limit| dot(&limit.row, &free) > limit.most)
        else {
            return free;
        };
        let leverage: f64 = (0..N)
            .filter(|&i| self.gram[i][i] > 0.0)
            .map(|i| row[i] * row[i] / self.gram[i][i])
            .sum();
        let mut held = *self;
        held.add(&row, most, LIMIT_WEIGHT / leverage.max(f64::EPSILON));
        held.minimise_in_box(free, upper)
    }

    /// The active-set method of Stark and Parker (1995). An unknown without effect stays put.
    fn minimise_in_box(&self, mut x: [f64; N], upper: &[f64; N]) -> [f64; N] {
        let mut free = [true; N];
        // Each round fixes or releases one unknown; the cap only guards against rounding cycles.
        for _ in 0..4 * N + 4 {
            let step = self.newton_step(&x, &free);
            let (mut share, mut blocked) = (1.0, None);
            for i in 0..N {
                let reached = x[i] + share * step[i];
                if reached < 0.0 || reached > upper[i] {
                    let bound = if reached < 0.0 { 0.0 } else { upper[i] };
                    (share, blocked) = ((bound - x[i]) / step[i], Some((i, bound)));
                }
            }
            for i in 0..N {
                x[i] = (x[i] + share * step[i]).clamp(0.0, upper[i]);
            }
            if let Some((i, bound)) = blocked {
                (x[i], free[i]) = (bound, false);
                continue;
            }
            let pulls_inward = |i: usize| {
                let descent = self.descent(&x, i);
                if x[i] == 0.0 {
                    descent > 0.0
                } else {
                    descent < 0.0
                }
            };
            match (0..N).find(|&i| !free[i] && pulls_inward(i)) {
                Some(i) => free[i] = true,
                None => break,
            }
        }
        x
    }

    fn descent(&self, x: &[f64; N], i: usize) -> f64 {
        self.cross[i] - dot(&self.gram[i], x)
    }

    /// The step to the minimum over the `free` unknowns, by Gaussian elimination.
    fn newton_step(&self, x: &[f64; N], free: &[bool; N]) -> [f64; N] {
        let mut gram = self.gram;
        let mut step: [f64; N] = std::array::from_fn(|i| self.descent(x, i));
        let mut inverse = [0.0; N];
        for i in 0..N {
            if free[i] && gram[i][i] > DEPENDENT * self.gram[i][i] {
                inverse[i] = 1.0 / gram[i][i];
            }
            let pivot_row = gram[i];
            for below in i + 1..N {
                let factor = gram[below][i] * inverse[i];
                step[below] -= factor * step[i];
                for (entry, pivot) in gram[below].iter_mut().zip(&pivot_row) {
                    *entry -= factor * pivot;
                }
            }
        }
        for i in (0..N).rev() {
            let later: f64 = (i + 1..N).map(|j| gram[i][j] * step[j]).sum();
            step[i] = (step[i] - later) * inverse[i];
        }
        step
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// (x + y - 3)^2 + (x - y - 5)^2, whose free minimum is (4, -1).
    fn tilted() -> Quadratic<2> {
        let mut quadratic = Quadratic::ZERO;
        quadratic.add(&[1.0, 1.0], 3.0, 1.0);
        quadratic.add(&[1.0, -1.0], 5.0, 1.0);
        quadratic
    }

    #[test]
    fn stops_at_either_bound() {
        assert_eq!(tilted().minimise([0.0; 2], &[9.0; 2], None), [4.0, 0.0]);
        assert_eq!(tilted().minimise([0.0; 2], &[2.0; 2], None), [2.0, 0.0]);
    }

    #[test]
    fn honours_a_limit() {
        let limit = Limit {
            row: [2.0, 1.0],
            most: 3.0,
        };
        let [x, y] = tilted().minimise([0.0; 2], &[9.0; 2], Some(limit));
        assert!((x - 1.5).abs() < 1e-4 && y == 0.0);
    }

    #[test]
    fn a_dependent_unknown_takes_over_at_the_bound() {
        let mut quadratic = Quadratic::ZERO;
        quadratic.add(&[1.0, 1.0, 0.0], 3.0, 1.0);
        assert_eq!(
            quadratic.minimise([0.0; 3], &[2.0; 3], None),
            [2.0, 1.0, 0.0]
        );
    }
}
