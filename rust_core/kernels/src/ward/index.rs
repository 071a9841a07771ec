//! A k-d tree over single-precision copies of the centroids.
//!
//! Lineage vectors of one clade share their leading coordinates, so its box has no width there and
//! rules out nearly every other clade.

use std::ops::Range;

use rayon::prelude::*;

use super::clusters::Clusters;

const LEAF_SIZE: usize = 32;
/// Rows from which the centre of the points, or the direction of a split, is estimated.
const SAMPLE_SIZE: usize = 48;
/// Boxes only grow as clusters merge, so the tree is rebuilt when this share of its rows is left.
const REBUILD_AT: f64 = 0.6;

pub struct Index {
    frame: Frame,
    pub rows: Rows,
    /// The cluster in each row, and the row of each cluster.
    pub ids: Vec<usize>,
    pub row_of: Vec<usize>,
    pub root: Node,
}

/// The shift and scale that make the best use of single precision.
#[derive(Clone)]
struct Frame {
    centre: Vec<f64>,
    scale: f64,
}

pub struct Rows {
    coordinates: Vec<f32>,
    n_dims: usize,
    /// 0 for a cluster that has been absorbed.
    pub inverse_sizes: Vec<f32>,
}

/// Consecutive rows and the box around them.
pub struct Node {
    pub rows: Range<usize>,
    pub low: Vec<f32>,
    pub high: Vec<f32>,
    pub largest_inverse_size: f32,
    pub children: Option<Box<[Node; 2]>>,
}

impl Index {
    pub fn new(clusters: &Clusters) -> Self {
        Self::build(
            clusters,
            Frame::new(clusters),
            (0..clusters.n_points()).collect(),
        )
    }

    fn build(clusters: &Clusters, frame: Frame, ids: Vec<usize>) -> Self {
        let unordered = Rows::new(clusters, &frame, &ids);
        let mut order: Vec<usize> = (0..ids.len()).collect();
        let root = Node::new(&unordered, &mut order, 0);
        drop(unordered);
        let ids: Vec<usize> = order.into_iter().map(|row| ids[row]).collect();
        let mut row_of = vec![0; clusters.n_points()];
        for (row, &id) in ids.iter().enumerate() {
            row_of[id] = row;
        }
        let rows = Rows::new(clusters, &frame, &ids);
        Self {
            frame,
            rows,
            ids,
            row_of,
            root,
        }
    }

    /// A cost between clusters in the units of the rows.
    pub fn scaled(&self, cost: f64) -> f64 {
        cost * self.frame.scale.powi(2)
    }

    /// Take in the clusters that have grown or been absorbed.
    pub fn update(&mut self, clusters: &Clusters, changed: &[usize]) {
        if (clusters.n_alive() as f64) < REBUILD_AT * self.ids.len() as f64 {
            let alive = self.ids.iter().copied().filter(|&id| clusters.is_alive(id));
            *self = Self::build(clusters, self.frame.clone(), alive.collect());
            return;
        }
        for &id in changed {
            let row = self.row_of[id];
            if clusters.is_alive(id) {
                let coordinates = &mut self.rows.coordinates[row * self.rows.n_dims..];
                self.rows.inverse_sizes[row] = self.frame.write(clusters, id, coordinates);
                self.root.widen(row, self.rows.get(row));
            } else {
                self.rows.inverse_sizes[row] = 0.0;
            }
        }
    }
}

impl Frame {
    fn new(clusters: &Clusters) -> Self {
        let n_points = clusters.n_points();
        let sample = (0..n_points).step_by(n_points.div_ceil(SAMPLE_SIZE));
        // A median, because one far outlier would drag a mean away from all the other points.
        let median = |dim: usize| {
            let mut values: Vec<f64> = sample.clone().map(|id| clusters.anchor(id)[dim]).collect();
            values.sort_unstable_by(f64::total_cmp);
            values[values.len() / 2]
        };
        let centre: Vec<f64> = (0..clusters.n_dims()).map(median).collect();
        let radius = (0..n_points)
            .into_par_iter()
            .flat_map_iter(|id| {
                clusters
                    .anchor(id)
                    .iter()
                    .zip(&centre)
                    .map(|(x, c)| (x - c).abs())
            })
            .reduce(|| 1e-140, f64::max);
        // Squares of up to 1e18 leave room to sum and weight them, and far more room below.
        Self {
            centre,
            scale: 1e9 / radius,
        }
    }

    /// Write a cluster's centroid to the start of `row`, and return 1 / its size.
    fn write(&self, clusters: &Clusters, id: usize, row: &mut [f32]) -> f32 {
        let centroid = clusters.anchor(id).iter().zip(clusters.offset(id));
        for ((out, centre), (x, dx)) in row.iter_mut().zip(&self.centre).zip(centroid) {
            *out = (((x - centre) + dx) * self.scale) as f32;
        }
        1.0 / clusters.size(id) as f32
    }
}

impl Rows {
    fn new(clusters: &Clusters, frame: &Frame, ids: &[usize]) -> Self {
        let n_dims = clusters.n_dims();
        let mut coordinates = vec![0.0; ids.len() * n_dims];
        let inverse_sizes = coordinates
            .par_chunks_mut(n_dims)
            .zip(ids)
            .map(|(row, &id)| frame.write(clusters, id, row))
            .collect();
        Self {
            coordinates,
            n_dims,
            inverse_sizes,
        }
    }

    pub fn get(&self, row: usize) -> &[f32] {
        &self.coordinates[row * self.n_dims..][..self.n_dims]
    }

    /// Reorder `members` into two compact groups, and return the size of the first.
    fn split(&self, members: &mut [usize]) -> usize {
        let (dim, mean) = self.widest_dimension(members);
        let value = |row: usize| self.get(row)[dim];
        // Unlike the median, the mean does not cut through rows that share a coordinate.
        let mut n_below = 0;
        for place in 0..members.len() {
            if value(members[place]) < mean {
                members.swap(place, n_below);
                n_below += 1;
            }
        }
        if n_below.min(members.len() - n_below) > members.len() / 32 {
            return n_below;
        }
        // Lopsided splits would make the tree too deep.
        let half = members.len() / 2;
        members.select_nth_unstable_by(half, |&a, &b| value(a).total_cmp(&value(b)));
        half
    }

    /// The dimension in which a sample of `members` varies most, and their mean in it.
    fn widest_dimension(&self, members: &[usize]) -> (usize, f32) {
        let sample = members.iter().step_by(members.len().div_ceil(SAMPLE_SIZE));
        let n_sampled = sample.len() as f32;
        let origin = self.get(members[0]);
        let (mut sums, mut squares) = (vec![0.0; self.n_dims], vec![0.0; self.n_dims]);
        for &row in sample {
            let gaps = self
                .get(row)
                .iter()
                .zip(origin)
                .map(|(x, origin)| x - origin);
            for ((sum, square), gap) in sums.iter_mut().zip(&mut squares).zip(gaps) {
                *sum += gap;
                *square += gap * gap;
            }
        }
        let spread = |dim: usize| squares[dim] - sums[dim] * sums[dim] / n_sampled;
        let dim = (0..self.n_dims)
            .max_by(|&a, &b| spread(a).total_cmp(&spread(b)))
            .unwrap_or(0);
        (dim, origin[dim] + sums[dim] / n_sampled)
    }
}

impl Node {
    /// The subtree of `members`, which it reorders. They will be stored from row `start` on.
    fn new(rows: &Rows, members: &mut [usize], start: usize) -> Self {
        let mut node = Self {
            rows: start..start + members.len(),
            low: vec![f32::INFINITY; rows.n_dims],
            high: vec![f32::NEG_INFINITY; rows.n_dims],
            largest_inverse_size: 0.0,
            children: None,
        };
        if members.len() <= LEAF_SIZE {
            for &row in members.iter() {
                node.cover(rows.get(row), rows.get(row), rows.inverse_sizes[row]);
            }
            return node;
        }
        let middle = rows.split(members);
        let (left, right) = members.split_at_mut(middle);
        let children: [Node; 2] = rayon::join(
            || Self::new(rows, left, start),
            || Self::new(rows, right, start + middle),
        )
        .into();
        for child in &children {
            node.cover(&child.low, &child.high, child.largest_inverse_size);
        }
        node.children = Some(Box::new(children));
        node
    }

    fn cover(&mut self, low: &[f32], high: &[f32], inverse_size: f32) {
        for (own, &other) in self.low.iter_mut().zip(low) {
            *own = own.min(other);
        }
        for (own, &other) in self.high.iter_mut().zip(high) {
            *own = own.max(other);
        }
        self.largest_inverse_size = self.largest_inverse_size.max(inverse_size);
    }

    /// Make the boxes that hold `row` cover its new coordinates.
    fn widen(&mut self, row: usize, coordinates: &[f32]) {
        self.cover(coordinates, coordinates, 0.0);
        if let Some([left, right]) = self.children.as_deref_mut() {
            let child = if row < left.rows.end { left } else { right };
            child.widen(row, coordinates);
        }
    }
}
