//! The clusters' sizes and centroids in double precision, and the record of their merges.

use multiversion::multiversion;

/// Clusters, each known by one of its points: its anchor.
///
/// A centroid is stored as an offset from its anchor. Differences between neighbours then keep their
/// precision however far from the origin they lie.
pub struct Clusters<'a> {
    points: &'a [f64],
    n_dims: usize,
    /// Empty for a single point.
    offsets: Vec<Box<[f64]>>,
    no_offset: Vec<f64>,
    sizes: Vec<usize>,
    /// The cluster that took each one in; itself while it is alive.
    absorbed_by: Vec<usize>,
    /// The cost of each cluster's last merge.
    last_costs: Vec<f64>,
    merges: Vec<Merge>,
}

struct Merge {
    kept: usize,
    absorbed: usize,
    cost: f64,
    size: usize,
}

impl<'a> Clusters<'a> {
    pub fn new(points: &'a [f64], n_dims: usize) -> Self {
        let n_points = points.len() / n_dims;
        Self {
            points,
            n_dims,
            offsets: vec![Box::default(); n_points],
            no_offset: vec![0.0; n_dims],
            sizes: vec![1; n_points],
            absorbed_by: (0..n_points).collect(),
            last_costs: vec![0.0; n_points],
            merges: Vec::with_capacity(n_points),
        }
    }

    pub fn n_dims(&self) -> usize {
        self.n_dims
    }

    pub fn n_points(&self) -> usize {
        self.sizes.len()
    }

    pub fn n_alive(&self) -> usize {
        self.n_points() - self.merges.len()
    }

    pub fn is_alive(&self, id: usize) -> bool {
        self.absorbed_by[id] == id
    }

    pub fn size(&self, id: usize) -> usize {
        self.sizes[id]
    }

    pub fn anchor(&self, id: usize) -> &'a [f64] {
        &self.points[id * self.n_dims..][..self.n_dims]
    }

    pub fn offset(&self, id: usize) -> &[f64] {
        match &*self.offsets[id] {
            [] => &self.no_offset,
            offset => offset,
        }
    }

    /// The live cluster that holds `id`. The larger one survives a merge, so the path is short.
    pub fn holder(&self, mut id: usize) -> usize {
        while !self.is_alive(id) {
            id = self.absorbed_by[id];
        }
        id
    }

    /// The rise in the sum of squares if `a` and `b` merged. It is symmetric to the last bit.
    pub fn cost(&self, a: usize, b: usize) -> f64 {
        let (size_a, size_b) = (self.sizes[a] as f64, self.sizes[b] as f64);
        let square = squared_distance(
            self.anchor(a),
            self.anchor(b),
            self.offset(a),
            self.offset(b),
        );
        square * (size_a * size_b / (size_a + size_b))
    }

    /// Merge two live clusters and return the one that lives on.
    pub fn merge(&mut self, a: usize, b: usize, cost: f64) -> usize {
        let (kept, absorbed) = if self.sizes[a] >= self.sizes[b] {
            (a, b)
        } else {
            (b, a)
        };
        let size = self.sizes[a] + self.sizes[b];
        let share = self.sizes[absorbed] as f64 / size as f64;
        let anchors = self.anchor(kept).iter().zip(self.anchor(absorbed));
        let offsets = self.offset(kept).iter().zip(self.offset(absorbed));
        self.offsets[kept] = anchors
            .zip(offsets)
            .map(|((x, y), (dx, dy))| dx + share * ((y - x) + (dy - dx)))
            .collect();
        self.offsets[absorbed] = Box::default();
        self.sizes[kept] = size;
        self.absorbed_by[absorbed] = kept;
        // Rounding must not let a merge sort before the merges that made its parts.
        let cost = cost.max(self.last_costs[a]).max(self.last_costs[b]);
        self.last_costs[kept] = cost;
        self.merges.push(Merge {
            kept,
            absorbed,
            cost,
            size,
        });
        kept
    }

    /// The merges by rising height. The cluster made in row `i` is numbered `n_points + i`.
    pub fn into_linkage(mut self) -> Vec<[f64; 4]> {
        let n_points = self.n_points();
        let mut numbers: Vec<usize> = (0..n_points).collect();
        self.merges.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        let rows = self.merges.iter().enumerate().map(|(row, merge)| {
            let (a, b) = (numbers[merge.kept] as f64, numbers[merge.absorbed] as f64);
            numbers[merge.kept] = n_points + row;
            [
                a.min(b),
                a.max(b),
                (2.0 * merge.cost).sqrt(),
                merge.size as f64,
            ]
        });
        rows.collect()
    }
}

/// Between the centroids `x + dx` and `y + dy`. Every processor adds in the same order.
#[multiversion(targets("x86_64+avx2"))]
fn squared_distance(x: &[f64], y: &[f64], dx: &[f64], dy: &[f64]) -> f64 {
    const LANES: usize = 8;
    let square = |x: f64, y: f64, dx: f64, dy: f64| ((x - y) + (dx - dy)).powi(2);
    let mut sums = [0.0; LANES];
    let anchors = x
        .as_chunks::<LANES>()
        .0
        .iter()
        .zip(y.as_chunks::<LANES>().0);
    let offsets = dx
        .as_chunks::<LANES>()
        .0
        .iter()
        .zip(dy.as_chunks::<LANES>().0);
    for ((x, y), (dx, dy)) in anchors.zip(offsets) {
        for lane in 0..LANES {
            sums[lane] += square(x[lane], y[lane], dx[lane], dy[lane]);
        }
    }
    let mut sum = sums.iter().sum();
    for i in x.len() / LANES * LANES..x.len() {
        sum += square(x[i], y[i], dx[i], dy[i]);
    }
    sum
}
