//! Groups built one member at a time, by least squares on their sums or the sums' logarithms.
//!
//! The cost of a grouping is minus twice its log-likelihood, plus a price for each member and for
//! each group.

mod regression;

use crate::{Error, Result};
pub use regression::Data;
use regression::Regression;

const OUTSIDE: i64 = -1;
/// A change must gain this share of a member's price, or rounding could undo it again for ever.
const MARGIN: f64 = 0.1;

/// What a grouping pays for its size, and how large it may be.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The cost of a member, which must be positive.
    pub member_price: f64,
    /// The cost of a group.
    pub group_price: f64,
    /// Beyond this many members, only a new group takes a feature in.
    pub most_members: usize,
    /// The most groups where their number is left to the cost.
    pub most_groups: usize,
}

/// A result of the search.
#[derive(Clone, Debug)]
pub struct Grouping {
    /// Each feature's group, or -1.
    pub labels: Vec<i64>,
    /// Lower is better.
    pub cost: f64,
}

/// The grouping whose number of groups the cost chooses, then those with 1 to `n_groups` groups.
///
/// If the features run out, the last grouping is repeated.
///
/// # Errors
///
/// If the data are empty, not finite or at odds in shape, or a price is out of range.
pub fn search(data: Data, limits: Limits, n_groups: usize) -> Result<Vec<Grouping>> {
    if !(limits.member_price > 0.0 && (limits.member_price + limits.group_price).is_finite()) {
        return Err(Error::InvalidInput(
            "the prices must be finite, and that of a member positive".into(),
        ));
    }
    let regression = Regression::new(data)?;
    let search = Search { regression, limits };
    let mut path = vec![search.with_new_group(vec![OUTSIDE; search.regression.n_features])];
    let mut cheapest = 0;
    loop {
        let is_falling = cheapest + 1 == path.len() && path.len() < limits.most_groups;
        let last = &path[path.len() - 1];
        if !last.labels.contains(&OUTSIDE) || !is_falling && path.len() >= n_groups {
            break;
        }
        let next = search.with_new_group(last.labels.clone());
        cheapest += usize::from(is_falling && next.cost < last.cost);
        path.push(next);
    }
    let by_number = (0..n_groups).map(|at| path[at.min(path.len() - 1)].clone());
    let chosen = search.simplified(path[cheapest].clone());
    Ok([chosen].into_iter().chain(by_number).collect())
}

struct Search {
    regression: Regression,
    limits: Limits,
}

impl Search {
    fn with_new_group(&self, mut labels: Vec<i64>) -> Grouping {
        let mut sums = self.sums(&labels);
        let group = sums.len();
        sums.push(self.regression.sum(&labels, group));
        let (errors, _) = self.regression.errors_if_moved(&labels, &sums, group);
        if let Some(founder) = least(&errors, |feature| labels[feature] == OUTSIDE) {
            labels[founder] = group as i64;
        }
        self.settled(labels)
    }

    /// Once no group gains by taking in a feature or by letting a member go.
    fn settled(&self, mut labels: Vec<i64>) -> Grouping {
        let mut sums = self.sums(&labels);
        let (mut group, mut n_idle) = (sums.len() - 1, 0);
        while n_idle < sums.len() {
            n_idle += 1;
            if let Some(feature) = self.best_move(&labels, &sums, group) {
                let joins = labels[feature] == OUTSIDE;
                labels[feature] = if joins { group as i64 } else { OUTSIDE };
                (sums[group], n_idle) = (self.regression.sum(&labels, group), 0);
            }
            group = (group + 1) % sums.len();
        }
        self.priced(labels)
    }

    /// The feature that gains most by joining or leaving the group, if any gains enough.
    fn best_move(&self, labels: &[i64], sums: &[Vec<f32>], group: usize) -> Option<usize> {
        let (errors, now) = self.regression.errors_if_moved(labels, sums, group);
        let is_member = |feature: usize| labels[feature] == group as i64;
        let has_room = n_members(labels) < self.limits.most_members;
        let has_spare = (0..labels.len()).filter(|&each| is_member(each)).count() > 1;
        let joiner = least(&errors, |each| has_room && labels[each] == OUTSIDE);
        let leaver = least(&errors, |each| has_spare && is_member(each));
        let price = self.limits.member_price;
        let misfit = |error| self.regression.misfit(error);
        [(joiner, price), (leaver, -price)]
            .into_iter()
            .filter_map(|(feature, price)| Some((feature?, misfit(errors[feature?]) + price)))
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .filter(|&(_, cost)| cost < misfit(now) - MARGIN * price)
            .map(|(feature, _)| feature)
    }

    /// After merging or dropping groups, for as long as that lowers the cost.
    fn simplified(&self, mut grouping: Grouping) -> Grouping {
        loop {
            let last = n_groups(&grouping.labels) as i64 - 1;
            let merged = |kept: i64, gone: i64| {
                let renamed = |&label| match label {
                    _ if label == gone => kept,
                    _ => label - i64::from(label > gone),
                };
                self.priced(grouping.labels.iter().map(renamed).collect())
            };
            let fewer = (OUTSIDE..last)
                .flat_map(|kept| (kept + 1..=last).map(move |gone| (kept, gone)))
                .filter(|_| last > 0)
                .map(|(kept, gone)| merged(kept, gone))
                .min_by(|a, b| a.cost.total_cmp(&b.cost))
                .map(|best| self.settled(best.labels));
            match fewer {
                Some(fewer) if fewer.cost <= grouping.cost => grouping = fewer,
                _ => return grouping,
            }
        }
    }

    fn priced(&self, labels: Vec<i64>) -> Grouping {
        let sums = self.sums(&labels);
        let cost = self.regression.misfit(self.regression.error(&sums))
            + self.limits.member_price * n_members(&labels) as f64
            + self.limits.group_price * sums.len() as f64;
        Grouping { labels, cost }
    }

    fn sums(&self, labels: &[i64]) -> Vec<Vec<f32>> {
        (0..n_groups(labels))
            .map(|group| self.regression.sum(labels, group))
            .collect()
    }
}

fn n_members(labels: &[i64]) -> usize {
    labels.iter().filter(|&&label| label != OUTSIDE).count()
}

fn n_groups(labels: &[i64]) -> usize {
    labels.iter().max().map_or(0, |last| (last + 1) as usize)
}

/// The first of the allowed features with the least error.
fn least(errors: &[f32], is_allowed: impl Fn(usize) -> bool) -> Option<usize> {
    (0..errors.len())
        .filter(|&feature| is_allowed(feature))
        .min_by(|&a, &b| errors[a].total_cmp(&errors[b]))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: Limits = Limits {
        member_price: 4.0,
        group_price: 8.0,
        most_members: 10,
        most_groups: 6,
    };

    fn data<'a>(values: &'a [f32], targets: &'a [f32], known: &'a [f32]) -> Data<'a> {
        Data {
            values,
            targets,
            known,
            n_samples: known.len(),
            log_offset: None,
        }
    }

    #[test]
    fn finds_two_planted_groups_and_repeats_the_last_when_features_run_out() {
        let mut rng = fastrand::Rng::with_seed(0);
        let values: Vec<f32> = (0..500).map(|_| rng.f32()).collect();
        let targets: Vec<f32> = (values.chunks(5))
            .map(|row| 2.0 * (row[0] + row[3]) - row[1] - row[4] + 0.05 * rng.f32())
            .collect();
        let found = search(data(&values, &targets, &[0.1; 100]), LIMITS, 7).unwrap();
        assert_eq!(found[0].labels, [0, 1, -1, 0, 1]);
        assert_eq!(found[0].labels, found[2].labels);
        assert_eq!(found[6].labels, found[7].labels);
    }

    #[test]
    fn refuses_shapes_that_disagree() {
        assert!(search(data(&[1.0; 5], &[1.0; 2], &[0.7; 2]), LIMITS, 1).is_err());
    }
}
