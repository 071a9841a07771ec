//! The fit when `gamma` is a yield, so that a group grows at `gamma` times its rate.
//!
//! The curves are then not linear in the rates. Levenberg-Marquardt steps with exact derivatives
//! start from several depletion times. The `N` unknowns are the rates, then the depletion time.

use std::array::from_fn;

use super::pair::{Arm, Growth, Problem};
use super::quadratic::{Limit, Quadratic, dot};

/// The depletion times to start from, as shares of the duration. The first finds a brief burst of
/// growth, which later starts overshoot to a depletion time of zero.
const STARTS: [f64; 6] = [0.002, 0.02, 0.12, 0.3, 0.6, 1.0];
/// Both starts at a depletion time take a few steps, and the better one goes on.
const SCOUTING_STEPS: usize = 4;
const MOST_STEPS: usize = 200;
const SETTLED: f64 = 1e-10;

/// Writes the rates, the depletion time and the loss.
pub fn fit<const N: usize>(problem: Problem, out: &mut [f64]) {
    let better = |a: ([f64; N], f64), b: ([f64; N], f64)| if b.1 < a.1 { b } else { a };
    let finalists = STARTS.iter().map(|share| {
        let [first, second] = starts(&problem, share * problem.settings.duration)
            .map(|start| descend(&problem, start, SCOUTING_STEPS));
        descend(&problem, better(first, second).0, MOST_STEPS)
    });
    let (unknowns, loss) = finalists.fold(([0.0; N], f64::INFINITY), better);
    out[..N].copy_from_slice(&unknowns);
    out[N] = loss;
}

/// The rates that would explain the end biomasses alone, and no rates at all.
fn starts<const N: usize>(problem: &Problem, stop: f64) -> [[f64; N]; 2] {
    let from_biomass = |i: usize| {
        let rate = (problem.last[i] / problem.initial[i]).ln() / (problem.gamma[i] * stop);
        if rate.is_finite() {
            rate.clamp(0.0, problem.settings.max_rate)
        } else {
            0.0
        }
    };
    [1.0, 0.0].map(|share| {
        from_fn(|i| {
            if i == N - 1 {
                stop
            } else {
                share * from_biomass(i)
            }
        })
    })
}

fn descend<const N: usize>(problem: &Problem, start: [f64; N], steps: usize) -> ([f64; N], f64) {
    let mut upper = [problem.settings.max_rate; N];
    upper[N - 1] = problem.settings.duration;
    let mut here = Linearised::at(problem, start);
    let mut damping = 1e-3;
    for _ in 0..steps {
        let damped = here.squares.damped(&here.unknowns, damping);
        let next = Linearised::at(problem, damped.minimise(here.unknowns, &upper, here.limit));
        let gain = here.loss - next.loss;
        if gain > 0.0 {
            (here, damping) = (next, damping / 5.0);
        } else {
            damping = (damping * 8.0).max(1e-4);
        }
        if gain.abs() <= SETTLED * here.loss {
            break;
        }
    }
    (here.unknowns, here.loss)
}

/// A quantity and its derivatives by the unknowns.
type Graded<const N: usize> = (f64, [f64; N]);

/// The loss at a point, and its Gauss-Newton model there.
struct Linearised<const N: usize> {
    unknowns: [f64; N],
    loss: f64,
    squares: Quadratic<N>,
    limit: Option<Limit<N>>,
}

impl<const N: usize> Linearised<N> {
    fn at(problem: &Problem, mut unknowns: [f64; N]) -> Self {
        let (growth, inhibited) = (&problem.pair.growth, &problem.pair.inhibited);
        let needs_resource = problem.settings.growth_needs_resource;
        if needs_resource {
            unknowns[N - 1] = stop_within_resource(problem, unknowns);
        }
        let course = Course::new(problem, unknowns);
        let mut this = Self {
            unknowns,
            loss: 0.0,
            squares: Quadratic::ZERO,
            limit: None,
        };
        this.add_arm(growth, |time| course.consumed(time));
        this.add_arm(inhibited, |time| {
            let row = from_fn(|i| problem.initial.get(i).map_or(0.0, |initial| initial * time));
            (dot(&row, &unknowns), row)
        });
        for (i, end) in course.ends[..N - 1].iter().enumerate() {
            let mut row = [0.0; N];
            row[i] = problem.gamma[i] * unknowns[N - 1] * end.biomass;
            row[N - 1] = problem.gamma[i] * unknowns[i] * end.biomass;
            this.add(
                (end.biomass - problem.last[i], row),
                problem.biomass_weight(),
            );
        }
        if needs_resource {
            let (shortfall, row) = course.shortfall();
            this.limit = Some(Limit {
                row,
                most: dot(&row, &unknowns) - shortfall,
            });
        }
        if !this.loss.is_finite() {
            this.loss = f64::INFINITY;
        }
        this
    }

    fn add(&mut self, (residual, row): Graded<N>, weight: f64) {
        self.loss += weight * residual * residual;
        self.squares
            .add(&row, dot(&row, &self.unknowns) - residual, weight);
    }

    fn add_arm(&mut self, arm: &Arm, consumed: impl Fn(f64) -> Graded<N>) {
        let (start_time, start) = arm.start();
        let origin = consumed(start_time);
        for (time, level) in arm.readings() {
            let (used, row) = consumed(time);
            match start - (used - origin.0) {
                left if left > 0.0 => self.add(
                    (left - level, from_fn(|i| origin.1[i] - row[i])),
                    arm.weight,
                ),
                _ => self.loss += arm.weight * level * level,
            }
        }
    }
}

/// The growth arm at one value of the unknowns.
struct Course<'a, const N: usize> {
    problem: &'a Problem<'a>,
    unknowns: [f64; N],
    /// Each group when growth stops. The last entry is spare.
    ends: [Growth; N],
}

impl<'a, const N: usize> Course<'a, N> {
    fn new(problem: &'a Problem, unknowns: [f64; N]) -> Self {
        let mut course = Self {
            problem,
            unknowns,
            ends: [Growth::default(); N],
        };
        for i in 0..N - 1 {
            course.ends[i] = course.grown(i, unknowns[N - 1]);
        }
        course
    }

    fn grown(&self, group: usize, time: f64) -> Growth {
        let growth_rate = self.problem.gamma[group] * self.unknowns[group];
        Growth::after(self.problem.initial[group], growth_rate, time)
    }

    fn consumed(&self, time: f64) -> Graded<N> {
        let stop = self.unknowns[N - 1];
        let (growing, rest) = (time.min(stop), (time - stop).max(0.0));
        let (mut used, mut row) = (0.0, [0.0; N]);
        for i in 0..N - 1 {
            let (rate, gamma) = (self.unknowns[i], self.problem.gamma[i]);
            let state = if time < stop {
                self.grown(i, time)
            } else {
                self.ends[i]
            };
            used += rate * state.exposure_after_rest(rest);
            row[i] = state.biomass * (growing + rest * (1.0 + gamma * rate * growing));
            row[N - 1] += gamma * rate * rate * state.biomass * rest;
        }
        (used, row)
    }

    /// By how much the consumption until growth stops exceeds the resource.
    fn shortfall(&self) -> Graded<N> {
        let (start_time, start) = self.problem.pair.growth.start();
        let (origin, end) = (
            self.consumed(start_time),
            self.consumed(self.unknowns[N - 1]),
        );
        let mut row = from_fn(|i| end.1[i] - origin.1[i]);
        row[N - 1] += (0..N - 1)
            .map(|i| self.unknowns[i] * self.ends[i].biomass)
            .sum::<f64>();
        (end.0 - origin.0 - start, row)
    }
}

/// The depletion time, or the time at which the resource runs out if that is earlier.
fn stop_within_resource<const N: usize>(problem: &Problem, mut unknowns: [f64; N]) -> f64 {
    let start = problem.pair.growth.levels[0];
    for _ in 0..MOST_STEPS {
        let (shortfall, row) = Course::new(problem, unknowns).shortfall();
        if !shortfall.is_finite() {
            unknowns[N - 1] /= 2.0;
        } else if shortfall > SETTLED * start {
            // Consumption is convex in time, so Newton's steps never overshoot.
            unknowns[N - 1] -= shortfall / row[N - 1];
        } else {
            break;
        }
    }
    unknowns[N - 1]
}
