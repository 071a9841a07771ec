//! One replicate's two arms, and the closed form of a group's growth.

use super::Settings;

/// The readings of one arm in order of time. The first is taken as exact.
pub struct Arm {
    pub times: Vec<f64>,
    pub levels: Vec<f64>,
    /// What each squared residual counts in the loss.
    pub weight: f64,
}

impl Arm {
    fn new(times: &[f64], levels: &[f64]) -> Self {
        let mut readings: Vec<_> = (times.iter().copied().zip(levels.iter().copied()))
            .filter(|(time, level)| !time.is_nan() && !level.is_nan())
            .collect();
        readings.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (times, levels) = readings.into_iter().unzip();
        Self {
            times,
            levels,
            weight: 0.0,
        }
    }

    /// The time and level of the first reading; zeros for an arm without any.
    pub fn start(&self) -> (f64, f64) {
        self.readings().next().unwrap_or_default()
    }

    pub fn readings(&self) -> impl Iterator<Item = (f64, f64)> {
        self.times.iter().copied().zip(self.levels.iter().copied())
    }

    /// The arm's part of the loss, from what has been consumed since its first reading.
    pub fn loss(&self, consumed: impl Iterator<Item = f64>) -> f64 {
        let start = self.start().1;
        let residuals = consumed
            .zip(&self.levels)
            .map(|(used, level)| (start - used).max(0.0) - level);
        self.weight * residuals.map(|residual| residual * residual).sum::<f64>()
    }

    /// The loss of an arm whose resource falls at a constant `slope`.
    pub fn loss_at_slope(&self, slope: f64) -> f64 {
        let start = self.start().0;
        self.loss(self.times.iter().map(|time| slope * (time - start)))
    }
}

/// A growth arm and its inhibited control.
pub struct Pair {
    pub growth: Arm,
    pub inhibited: Arm,
}

impl Pair {
    /// From the times and levels of each arm, with NaN for a missing reading.
    pub fn new(growth: (&[f64], &[f64]), inhibited: (&[f64], &[f64])) -> Self {
        let mut arms = [growth, inhibited].map(|(times, levels)| Arm::new(times, levels));
        let in_both = arms[0].times.len() + arms[1].times.len();
        for arm in &mut arms {
            arm.weight = 1.0 / (arm.times.len() * in_both).max(1) as f64;
        }
        let [growth, inhibited] = arms;
        Self { growth, inhibited }
    }
}

/// A pair with one grouping's biomasses and shared parameters, one entry for each group.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub pair: &'a Pair,
    pub initial: &'a [f64],
    pub last: &'a [f64],
    pub gamma: &'a [f64],
    pub settings: &'a Settings,
}

impl Problem<'_> {
    /// What each group's squared end-biomass error counts in the loss.
    pub fn biomass_weight(&self) -> f64 {
        self.settings.biomass_weight / self.initial.len() as f64
    }
}

/// A group's biomass at some time, and the integral of its biomass until then.
#[derive(Clone, Copy, Default)]
pub struct Growth {
    pub biomass: f64,
    pub exposure: f64,
}

impl Growth {
    /// After growing exponentially at `rate` for `time`.
    pub fn after(initial: f64, rate: f64, time: f64) -> Self {
        let exponent = rate * time;
        let fold = exponent.exp();
        // `exp_m1` is several times slower than `exp`, and only small exponents need it.
        let exposure = if exponent < 1e-4 {
            time * (1.0 + exponent * (0.5 + exponent / 6.0))
        } else {
            (fold - 1.0) / rate
        };
        Self {
            biomass: initial * fold,
            exposure: initial * exposure,
        }
    }

    /// The exposure after a further `time` without growth.
    pub fn exposure_after_rest(self, time: f64) -> f64 {
        self.exposure + self.biomass * time
    }
}
