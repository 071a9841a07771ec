//! The exact nearest neighbours of many clusters, found a packet at a time.

use std::ops::Range;

use rayon::prelude::*;

use super::clusters::Clusters;
use super::index::{Index, Node};
use super::packet::{BLOCK, Mask, Packet, WIDTH, reaching_box, reaching_rows};
use super::shortlist::Shortlist;
use crate::{Monitor, Result};

/// Where boxes rule out nothing, as in Gaussian noise, testing them is waste. After this many
/// fruitless tests in a row, nodes of up to `BULK_SCAN` rows are scanned whole.
const PATIENCE: usize = 32;
const BULK_SCAN: usize = 512;

/// A new shortlist for each of the `searchers`.
pub fn search(
    index: &Index,
    clusters: &Clusters,
    mut searchers: Vec<usize>,
    monitor: &Monitor,
) -> Result<Vec<(usize, Shortlist)>> {
    // Searchers from neighbouring rows visit much the same boxes.
    searchers.sort_unstable_by_key(|&id| index.row_of[id]);
    let packets = searchers.par_chunks(WIDTH).map(|ids| {
        monitor.check()?;
        let mut search = Search::new(index, clusters, ids);
        search.visit(&index.root);
        Ok(search.found)
    });
    let found: Vec<_> = packets.collect::<Result<_>>()?;
    Ok(found.into_iter().flatten().collect())
}

/// One packet's way through the tree.
struct Search<'a> {
    index: &'a Index,
    clusters: &'a Clusters<'a>,
    packet: Packet<'a>,
    /// A row among the searchers. Rows near it come first, to narrow their reach early.
    home: usize,
    fruitless_tests: usize,
    found: Vec<(usize, Shortlist)>,
}

impl<'a> Search<'a> {
    fn new(index: &'a Index, clusters: &'a Clusters, ids: &[usize]) -> Self {
        let rows = ids.iter().map(|&id| index.row_of[id]);
        let searchers = rows.map(|row| (index.rows.get(row), index.rows.inverse_sizes[row]));
        let home = index.row_of[ids[ids.len() / 2]];
        Self {
            index,
            clusters,
            packet: Packet::new(searchers, index.rows.get(home)),
            home,
            fruitless_tests: 0,
            found: ids.iter().map(|&id| (id, Shortlist::default())).collect(),
        }
    }

    fn visit(&mut self, node: &Node) {
        if reaching_box(
            &self.packet,
            &node.low,
            &node.high,
            node.largest_inverse_size,
        ) == 0
        {
            self.fruitless_tests = 0;
            return;
        }
        self.fruitless_tests += 1;
        let in_bulk = self.fruitless_tests > PATIENCE && node.rows.len() <= BULK_SCAN;
        match node.children.as_deref() {
            Some([left, right]) if !in_bulk => {
                let (near, far) = if self.home < left.rows.end {
                    (left, right)
                } else {
                    (right, left)
                };
                self.visit(near);
                self.visit(far);
            }
            _ => self.scan(node.rows.clone()),
        }
    }

    fn scan(&mut self, range: Range<usize>) {
        let rows = &self.index.rows;
        let mut alive = range.filter(|&row| rows.inverse_sizes[row] > 0.0);
        while let Some(first) = alive.next() {
            // A short block is padded with its first row.
            let mut block = [first; BLOCK];
            let mut filled = 1;
            for row in alive.by_ref().take(BLOCK - 1) {
                block[filled] = row;
                filled += 1;
            }
            let inverse_sizes = block.map(|row| rows.inverse_sizes[row]);
            let masks = reaching_rows(
                &mut self.packet,
                block.map(|row| rows.get(row)),
                inverse_sizes,
            );
            for (&row, lanes) in block[..filled].iter().zip(masks) {
                self.verify(row, lanes);
            }
        }
    }

    /// Offer a row to the searchers in `lanes` at its exact cost.
    fn verify(&mut self, row: usize, mut lanes: Mask) {
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize;
            lanes &= lanes - 1;
            let (id, (searcher, shortlist)) = (self.index.ids[row], &mut self.found[lane]);
            if id != *searcher {
                shortlist.offer(id, self.clusters.cost(*searcher, id), self.clusters);
                self.packet
                    .limit(lane, self.index.scaled(shortlist.floor()));
            }
        }
    }
}
