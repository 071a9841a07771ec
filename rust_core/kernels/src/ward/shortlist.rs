//! A cluster's few nearest neighbours, with a bound on all the others.

use super::clusters::Clusters;

/// Longer lists save searches, but make each search and each refresh dearer.
const CAPACITY: usize = 10;

/// Invariant: a cluster that holds none of the `entries` costs at least `floor` to merge with.
///
/// Reducibility keeps that true while other clusters merge. So once the entries are brought up to
/// date, the cheapest is the nearest neighbour, provided that it does not cost more than `floor`.
#[derive(Clone)]
pub struct Shortlist {
    /// By rising cost.
    entries: Vec<Entry>,
    floor: f64,
}

#[derive(Clone, Copy)]
struct Entry {
    id: usize,
    /// The neighbour's size when `cost` was computed; 0 if it is yet to be computed.
    size: usize,
    cost: f64,
}

impl Default for Shortlist {
    fn default() -> Self {
        Self::above(f64::INFINITY)
    }
}

impl Shortlist {
    fn above(floor: f64) -> Self {
        Self {
            entries: Vec::new(),
            floor,
        }
    }

    /// The list of two clusters, given with their sizes, that merge at `cost`. It needs refreshing.
    pub fn of_merger((a, size_a): (Self, usize), (b, size_b): (Self, usize), cost: f64) -> Self {
        // The Lance-Williams formula at the two floors. It is monotonic in the third cluster's size,
        // so the least value is at one end.
        let (size_a, size_b) = (size_a as f64, size_b as f64);
        let to_one_point =
            ((size_a + 1.0) * a.floor + (size_b + 1.0) * b.floor - cost) / (size_a + size_b + 1.0);
        let to_endless_cluster = a.floor + b.floor - cost;
        let entries = a.entries.iter().chain(&b.entries);
        Self {
            entries: entries.map(|&entry| Entry { size: 0, ..entry }).collect(),
            floor: to_one_point.min(to_endless_cluster),
        }
    }

    pub fn floor(&self) -> f64 {
        self.floor
    }

    /// The nearest neighbour and its cost. A list that has run dry cannot tell.
    pub fn nearest(&self) -> Option<(usize, f64)> {
        self.entries.first().map(|entry| (entry.id, entry.cost))
    }

    /// Consider the live cluster `id`, which costs `cost` to merge with.
    pub fn offer(&mut self, id: usize, cost: f64, clusters: &Clusters) {
        if cost > self.floor {
            return;
        }
        let place = self.entries.partition_point(|entry| entry.cost <= cost);
        let size = clusters.size(id);
        self.entries
            .reserve_exact(CAPACITY + 1 - self.entries.len());
        self.entries.insert(place, Entry { id, size, cost });
        if self.entries.len() > CAPACITY {
            self.floor = self.entries.remove(CAPACITY).cost;
        }
    }

    /// The list of `owner` with each entry replaced by the cluster that now holds it.
    pub fn refreshed(&self, owner: usize, clusters: &Clusters) -> Self {
        let mut fresh = Self::above(self.floor);
        for entry in &self.entries {
            let id = clusters.holder(entry.id);
            if id == owner || fresh.entries.iter().any(|listed| listed.id == id) {
                continue;
            }
            let unchanged = id == entry.id && clusters.size(id) == entry.size;
            let cost = if unchanged {
                entry.cost
            } else {
                clusters.cost(owner, id)
            };
            fresh.offer(id, cost, clusters);
        }
        fresh
    }
}
