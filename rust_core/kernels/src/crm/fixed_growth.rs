//! The fit when `gamma` is itself the growth rate.
//!
//! At a fixed depletion time the curves are linear in the rates until the resource runs out, and
//! the readings after that are the last few of each arm. So the best rates come from small linear
//! problems, one for each choice of those readings, and lower bounds dismiss most choices unsolved.
//! What remains is a search along the depletion time alone.

use std::array::from_fn;

use super::brent::{Point, narrow};
use super::pair::{Arm, Growth, Problem};
use super::quadratic::{Limit, Quadratic, dot};

const FEWEST_CELLS: usize = 24;
/// Cells of the grid of depletion times for each e-fold of the fastest group.
const CELLS_PER_FOLD: f64 = 2.5;
/// As a share of the duration.
const TOLERANCE: f64 = 1e-6;

/// The inhibited arm, supposing that its resource lasts for only some of the readings.
struct Control {
    /// The readings before the resource runs out act as this one weighted reading of the slope.
    slope: f64,
    weight: f64,
    /// No slope that fits the supposition has a lower loss.
    floor: f64,
}

fn controls(arm: &Arm) -> Vec<Control> {
    let (start_time, start) = arm.start();
    let slope_to_empty = |reading: usize| match arm.times.get(reading) {
        Some(&time) if time > start_time => start / (time - start_time),
        Some(_) => f64::MAX,
        None => 0.0,
    };
    let (mut squares, mut products) = (0.0, 0.0);
    let mut controls = vec![];
    for (last, (time, level)) in arm.readings().enumerate() {
        squares += (time - start_time).powi(2);
        products += (time - start_time) * (start - level);
        let slope = if squares > 0.0 {
            products / squares
        } else {
            0.0
        };
        let allowed = slope
            .min(slope_to_empty(last))
            .max(slope_to_empty(last + 1));
        controls.push(Control {
            slope,
            weight: arm.weight * squares,
            floor: arm.loss_at_slope(allowed),
        });
    }
    if controls.is_empty() {
        controls.push(Control {
            slope: 0.0,
            weight: 0.0,
            floor: 0.0,
        });
    }
    controls.sort_by(|a, b| a.floor.total_cmp(&b.floor));
    controls
}

struct Search<'a, const K: usize> {
    problem: Problem<'a>,
    initial: [f64; K],
    controls: Vec<Control>,
    /// The exposures at each growth reading if growth has not stopped by then.
    unchecked: Vec<[f64; K]>,
    /// At the depletion time in hand: exposures since the first reading, and the normal equations
    /// of the readings up to each.
    rows: Vec<[f64; K]>,
    prefixes: Vec<Quadratic<K>>,
    /// The best so far: rates, depletion time and loss.
    best: ([f64; K], f64, f64),
}

/// Writes the rates, the depletion time and the loss.
pub fn fit<const K: usize>(problem: Problem, out: &mut [f64]) {
    let times = &problem.pair.growth.times;
    let mut search = Search::<K> {
        problem,
        initial: from_fn(|i| problem.initial[i]),
        controls: controls(&problem.pair.inhibited),
        unchecked: times
            .iter()
            .map(|&time| grown(&problem, time).map(|g| g.exposure))
            .collect(),
        rows: vec![[0.0; K]; times.len()],
        prefixes: vec![Quadratic::ZERO; times.len()],
        best: ([0.0; K], 0.0, f64::INFINITY),
    };
    search.scan();
    out[..K].copy_from_slice(&search.best.0);
    (out[K], out[K + 1]) = (search.best.1, search.best.2);
}

fn grown<const K: usize>(problem: &Problem, time: f64) -> [Growth; K] {
    from_fn(|i| Growth::after(problem.initial[i], problem.gamma[i], time))
}

impl<const K: usize> Search<'_, K> {
    /// Try a grid of depletion times, then narrow each of its valleys.
    fn scan(&mut self) {
        let duration = self.problem.settings.duration;
        let fastest = self.problem.gamma.iter().copied().fold(0.0, f64::max);
        let cells = FEWEST_CELLS.max((CELLS_PER_FOLD * fastest * duration) as usize);
        let time_of = |node: usize| duration * node as f64 / cells as f64;
        let states: Vec<[Growth; K]> = (0..=cells)
            .map(|node| grown(&self.problem, time_of(node)))
            .collect();
        let around = |node: usize| (node.saturating_sub(1), cells.min(node + 1));

        // The end biomasses alone rule out most of the grid, once a good node has been seen.
        let floors: Vec<f64> = (0..=cells)
            .map(around)
            .map(|(before, after)| self.least_biomass_loss(&states[before], &states[after]))
            .map(|floor| floor + self.controls[0].floor)
            .collect();
        let first = (0..=cells)
            .min_by(|&a, &b| floors[a].total_cmp(&floors[b]))
            .unwrap_or(0);
        let mut losses = vec![None; cells + 1];
        for node in (first..=cells).chain((0..first).rev()) {
            if floors[node] < self.best.2 {
                losses[node] = Some(self.loss_at(time_of(node), &states[node]));
            }
        }

        for node in 0..=cells {
            let Some(loss) = losses[node].filter(|_| floors[node] < self.best.2) else {
                continue;
            };
            let (before, after) = around(node);
            let [left, right] =
                [before, after].map(|side| (time_of(side), losses[side].unwrap_or(f64::MAX)));
            if (before == node || loss < left.1) && loss <= right.1 {
                self.descend([left, (time_of(node), loss), right]);
            }
        }
    }

    fn descend(&mut self, [left, mut middle, right]: [Point; 3]) {
        let tolerance = TOLERANCE * self.problem.settings.duration;
        let mut loss_at = |time| self.loss_at(time, &grown(&self.problem, time));
        if middle.0 == left.0 || middle.0 == right.0 {
            // At an end of the grid there is a valley only if the loss falls inwards.
            let inside = middle
                .0
                .clamp(left.0 + 10.0 * tolerance, right.0 - 10.0 * tolerance);
            let probe = (inside, loss_at(inside));
            if probe.1 >= middle.1 {
                return;
            }
            middle = probe;
        }
        narrow(loss_at, [left, middle, right], tolerance);
    }

    /// The biomass term is at least this for a depletion time between those of two states.
    fn least_biomass_loss(&self, early: &[Growth; K], late: &[Growth; K]) -> f64 {
        let misses = (0..K).map(|i| {
            let last = self.problem.last[i];
            (early[i].biomass - last)
                .max(last - late[i].biomass)
                .max(0.0)
        });
        self.problem.biomass_weight() * misses.map(|miss| miss * miss).sum::<f64>()
    }

    /// The least loss at one depletion time, which is kept if it is the best so far.
    fn loss_at(&mut self, stop: f64, state: &[Growth; K]) -> f64 {
        let arm = &self.problem.pair.growth;
        let exposures = |reading: usize| match arm.times[reading] - stop {
            rest if rest > 0.0 => state.map(|growth| growth.exposure_after_rest(rest)),
            _ => self.unchecked[reading],
        };
        let (origin, start) = (exposures(0), arm.levels[0]);
        let mut sum = Quadratic::ZERO;
        for (reading, level) in arm.levels.iter().enumerate() {
            let since_zero = exposures(reading);
            let row = from_fn(|i| since_zero[i] - origin[i]);
            sum.add(&row, start - level, arm.weight);
            (self.rows[reading], self.prefixes[reading]) = (row, sum);
        }
        let limit = self.problem.settings.growth_needs_resource.then(|| Limit {
            row: from_fn(|i| state[i].exposure - origin[i]),
            most: start,
        });
        let (rates, resource_loss) = self.best_rates(limit);
        let loss = resource_loss + self.least_biomass_loss(state, state);
        if loss < self.best.2 {
            self.best = (rates, stop, loss);
        }
        loss
    }

    fn best_rates(&self, limit: Option<Limit<K>>) -> ([f64; K], f64) {
        let (growth, inhibited) = (&self.problem.pair.growth, &self.problem.pair.inhibited);
        let upper = [self.problem.settings.max_rate; K];
        let mut best = ([0.0; K], f64::INFINITY);
        // The loss of the growth readings that are supposed to come after the resource ran out.
        let mut emptied = 0.0;
        for (prefix, level) in self.prefixes.iter().zip(&growth.levels).rev() {
            if emptied + self.controls[0].floor >= best.1 {
                break;
            }
            for control in &self.controls {
                if emptied + control.floor >= best.1 {
                    break;
                }
                let mut both = *prefix;
                both.add(&self.initial, control.slope, control.weight);
                let mut rates = both.minimise([0.0; K], &upper, limit);
                if let Some(Limit { row, most }) = limit.filter(|l| dot(&l.row, &rates) > l.most) {
                    let share = most / dot(&row, &rates);
                    rates = rates.map(|rate| rate * share);
                }
                let loss = growth.loss(self.rows.iter().map(|row| dot(row, &rates)))
                    + inhibited.loss_at_slope(dot(&self.initial, &rates));
                if loss < best.1 {
                    best = (rates, loss);
                }
            }
            emptied += growth.weight * level * level;
        }
        best
    }
}
