//! Brent's (1973) minimiser of a function of one variable.

const GOLDEN: f64 = 0.381_966_011_250_105;
const MOST_ROUNDS: usize = 60;

/// A place and the function's value there.
pub type Point = (f64, f64);

/// Narrow a bracket to `tolerance`, given its ends and a point between that is lower than both.
///
/// The caller's `function` keeps the best value that it is asked for.
pub fn narrow(
    mut function: impl FnMut(f64) -> f64,
    [left, middle, right]: [Point; 3],
    tolerance: f64,
) {
    let (mut low, mut high, mut best) = (left.0, right.0, middle);
    let (mut second, mut third) = if left.1 < right.1 {
        (left, right)
    } else {
        (right, left)
    };
    let (mut step, mut earlier_step) = (high - low, high - low);
    for _ in 0..MOST_ROUNDS {
        let x = best.0;
        if (x - low).max(high - x) <= 2.0 * tolerance {
            return;
        }
        let wider_side = if x - low > high - x {
            low - x
        } else {
            high - x
        };
        let to_vertex = vertex(best, second, third) - x;
        let shrinks = to_vertex.abs() < 0.5 * earlier_step.abs();
        (earlier_step, step) = if shrinks && low < x + to_vertex && x + to_vertex < high {
            (step, to_vertex)
        } else {
            (wider_side, GOLDEN * wider_side)
        };
        if step.abs() < tolerance {
            step = tolerance.copysign(wider_side);
        }
        let trial = (x + step, function(x + step));
        if trial.1 < best.1 {
            *(if step > 0.0 { &mut low } else { &mut high }) = x;
            (best, second, third) = (trial, best, second);
        } else {
            *(if step > 0.0 { &mut high } else { &mut low }) = trial.0;
            if trial.1 < second.1 {
                (second, third) = (trial, second);
            } else if trial.1 < third.1 {
                third = trial;
            }
        }
    }
}

/// Where the parabola through three points turns; not a number if they lie on a line.
fn vertex(a: Point, b: Point, c: Point) -> f64 {
    let (p, q) = ((a.0 - b.0) * (a.1 - c.1), (a.0 - c.0) * (a.1 - b.1));
    a.0 - 0.5 * ((a.0 - b.0) * p - (a.0 - c.0) * q) / (p - q)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lowest_place(function: fn(f64) -> f64) -> f64 {
        let mut best = (1.0, function(1.0));
        let watched = |x| {
            if function(x) < best.1 {
                best = (x, function(x));
            }
            function(x)
        };
        narrow(watched, [0.0, 1.0, 3.0].map(|x| (x, function(x))), 1e-7);
        best.0
    }

    #[test]
    fn finds_smooth_and_kinked_minima() {
        assert!((lowest_place(|x| x.exp() - 2.0 * x) - 2f64.ln()).abs() < 1e-6);
        assert!((lowest_place(|x| (x - 1.3).abs()) - 1.3).abs() < 1e-6);
    }
}
