//! Exact Ward clustering in memory linear in the number of points.
//!
//! Merging clusters of sizes `a` and `b` with centroids `x` and `y` costs `|x - y|² / (1/a + 1/b)`.
//! That cost is *reducible* (Bruynooghe 1977): merging two mutual nearest neighbours never brings
//! them nearer to a third cluster than one of them already was. So all mutual pairs can merge in one
//! round, in any order, and what is known about the neighbours of other clusters stays true.
//!
//! - `clusters` keeps the centroids, and computes every cost that decides a merge, in `f64`.
//! - `shortlist` keeps a few neighbours of each cluster, which spares most repeated searches.
//! - `search` fills shortlists. `index` and `packet` rule out distant clusters for it, in `f32`.

mod clusters;
mod index;
mod packet;
mod search;
mod shortlist;

use rayon::prelude::*;

use crate::{Error, Monitor, Result};
use clusters::Clusters;
use index::Index;
use search::search;
use shortlist::Shortlist;

/// Refreshing fewer shortlists than this is not worth another thread.
const REFRESHES_PER_TASK: usize = 64;
/// Searches are made in multiples of this, to fill the packets of several threads.
const SEARCHES_PER_BATCH: usize = 4 * packet::WIDTH;

/// The Ward linkage of row-major `points`, in SciPy's form, on the current rayon pool.
///
/// Each row holds the two clusters merged, the height and the new size. The result does not depend
/// on the number of threads. `monitor` counts merges.
pub fn linkage(points: &[f64], n_dims: usize, monitor: &Monitor) -> Result<Vec<[f64; 4]>> {
    if n_dims == 0 || !points.len().is_multiple_of(n_dims) {
        let message = "points must be rows of one length, with at least one coordinate";
        return Err(Error::InvalidInput(message.into()));
    }
    if !points.iter().all(|x| x.abs() < 1e140) {
        let message = "points hold NaN, infinity or values too large to square";
        return Err(Error::InvalidInput(message.into()));
    }
    let n_points = points.len() / n_dims;
    let mut rounds = Rounds {
        clusters: Clusters::new(points, n_dims),
        shortlists: vec![Shortlist::default(); n_points],
        nearest: vec![None; n_points],
        followers: vec![Vec::new(); n_points],
        stale: Vec::new(),
        lost: (0..n_points).collect(),
        changed: Vec::new(),
    };
    if n_points > 1 {
        rounds.run(monitor)?;
    }
    Ok(rounds.clusters.into_linkage())
}

/// The state between rounds. A live cluster has a `nearest`, or is `stale`, or is `lost`.
struct Rounds<'a> {
    clusters: Clusters<'a>,
    shortlists: Vec<Shortlist>,
    /// Each cluster's nearest neighbour and the cost of merging with it, where known.
    nearest: Vec<Option<(usize, f64)>>,
    /// The clusters that have taken each one as their nearest since it last changed.
    followers: Vec<Vec<usize>>,
    /// Clusters whose shortlists may still hold their nearest neighbour.
    stale: Vec<usize>,
    /// Clusters that need a search.
    lost: Vec<usize>,
    /// Clusters that have grown or gone since the index last saw them.
    changed: Vec<usize>,
}

impl Rounds<'_> {
    fn run(&mut self, monitor: &Monitor) -> Result<()> {
        let mut index = Index::new(&self.clusters);
        while self.clusters.n_alive() > 1 {
            monitor.check()?;
            // Searches wait until nothing else can be done: they are cheaper in large batches.
            let updated = if self.stale.is_empty() {
                index.update(&self.clusters, &std::mem::take(&mut self.changed));
                let searchers = self.take_most_urgent();
                search(&index, &self.clusters, searchers, monitor)?
            } else {
                self.refresh_stale()
            };
            let settled = self.settle(updated);
            let alive_before = self.clusters.n_alive();
            for cluster in settled {
                if let Some(partner) = self.partner(cluster) {
                    self.merge(cluster, partner);
                }
            }
            monitor.advance(alive_before - self.clusters.n_alive());
        }
        Ok(())
    }

    /// The fifth of the lost clusters that may merge soonest; at the start, all of them.
    ///
    /// The others can wait until there are fewer clusters to search through. Their shortlists would
    /// often run dry again before their turn came.
    fn take_most_urgent(&mut self) -> Vec<usize> {
        if self.lost.len() == self.clusters.n_alive() {
            return std::mem::take(&mut self.lost);
        }
        let floor = |id: usize| self.shortlists[id].floor();
        self.lost.sort_by(|&a, &b| floor(b).total_cmp(&floor(a)));
        let n_urgent = self
            .lost
            .len()
            .div_ceil(5)
            .next_multiple_of(SEARCHES_PER_BATCH);
        self.lost
            .split_off(self.lost.len().saturating_sub(n_urgent))
    }

    fn refresh_stale(&mut self) -> Vec<(usize, Shortlist)> {
        std::mem::take(&mut self.stale)
            .into_par_iter()
            .with_min_len(REFRESHES_PER_TASK)
            .map(|id| (id, self.shortlists[id].refreshed(id, &self.clusters)))
            .collect()
    }

    /// Store new shortlists, and return the clusters whose nearest neighbour they show.
    fn settle(&mut self, updated: Vec<(usize, Shortlist)>) -> Vec<usize> {
        let mut settled = Vec::new();
        for (cluster, shortlist) in updated {
            self.nearest[cluster] = shortlist.nearest();
            self.shortlists[cluster] = shortlist;
            if let Some((neighbour, _)) = self.nearest[cluster] {
                self.followers[neighbour].push(cluster);
                settled.push(cluster);
            } else {
                self.lost.push(cluster);
            }
        }
        settled
    }

    /// A cluster that can merge with this one, as neither has a strictly nearer neighbour.
    ///
    /// Comparing costs, not identities, lets ties merge at once. It also guarantees progress under
    /// rounding, since the cheapest pair on record always passes.
    fn partner(&self, cluster: usize) -> Option<usize> {
        let (neighbour, cost) = self.nearest[cluster]?;
        if self.nearest[neighbour].is_some_and(|(_, its_cost)| its_cost >= cost) {
            return Some(neighbour);
        }
        self.followers[cluster].iter().copied().find(|&follower| {
            self.nearest[follower].is_some_and(|(id, its_cost)| id == cluster && its_cost <= cost)
        })
    }

    fn merge(&mut self, a: usize, b: usize) {
        let cost = self.clusters.cost(a, b);
        let [first, second] = [a, b].map(|id| {
            (
                std::mem::take(&mut self.shortlists[id]),
                self.clusters.size(id),
            )
        });
        let merged = self.clusters.merge(a, b, cost);
        self.shortlists[merged] = Shortlist::of_merger(first, second, cost);
        self.stale.push(merged);
        (self.nearest[a], self.nearest[b]) = (None, None);
        for part in [a, b] {
            self.changed.push(part);
            for follower in std::mem::take(&mut self.followers[part]) {
                if self.nearest[follower].is_some_and(|(id, _)| id == part) {
                    self.nearest[follower] = None;
                    self.stale.push(follower);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The heights of the textbook algorithm, which merges the cheapest of all pairs each time.
    fn greedy_heights(points: &[f64], n_dims: usize) -> Vec<f64> {
        let mut clusters: Vec<_> = points.chunks(n_dims).map(|x| (1.0, x.to_vec())).collect();
        let mut heights = Vec::new();
        while clusters.len() > 1 {
            let pairs = (0..clusters.len()).flat_map(|j| (0..j).map(move |i| (i, j)));
            let costs = pairs.map(|(i, j)| {
                let ((a, x), (b, y)) = (&clusters[i], &clusters[j]);
                let squares: f64 = x.iter().zip(y).map(|(x, y)| (x - y).powi(2)).sum();
                (squares * a * b / (a + b), i, j)
            });
            let (cost, i, j) = costs.min_by(|p, q| p.0.total_cmp(&q.0)).unwrap();
            let (b, y) = clusters.remove(j);
            let (a, x) = &mut clusters[i];
            for (x, y) in x.iter_mut().zip(y) {
                *x = (*a * *x + b * y) / (*a + b);
            }
            *a += b;
            heights.push((2.0 * cost).sqrt());
        }
        heights
    }

    #[test]
    fn heights_match_the_textbook_algorithm() {
        let mut rng = fastrand::Rng::with_seed(0);
        for (n_points, n_dims) in [(0, 2), (1, 2), (2, 1), (150, 1), (150, 3), (100, 21)] {
            let points: Vec<f64> = (0..n_points * n_dims).map(|_| rng.f64()).collect();
            let merges = linkage(&points, n_dims, &Monitor::default()).unwrap();
            let expected = greedy_heights(&points, n_dims);
            assert_eq!(merges.len(), expected.len());
            for (merge, height) in merges.iter().zip(expected) {
                assert!((merge[2] - height).abs() < 1e-12);
            }
        }
    }

    #[test]
    fn bad_points_and_a_request_to_stop_are_errors() {
        let monitor = Monitor::default();
        assert!(linkage(&[0.0, f64::NAN], 1, &monitor).is_err());
        assert!(linkage(&[0.0, 1.0, 2.0], 2, &monitor).is_err());
        assert!(linkage(&[], 0, &monitor).is_err());
        monitor.stop();
        assert_eq!(linkage(&[0.0, 1.0], 1, &monitor), Err(Error::Interrupted));
    }
}
