//! Sums of a sparse matrix's columns by cluster.
//!
//! A first pass counts the clusters present in each row, so that the caller can allocate the result
//! at its final size. A second pass fills it. Both find a row's clusters in ascending order from a
//! bit set, so nothing of the size of a row is sorted.

use std::ops::Range;

use rayon::prelude::*;

use crate::{Error, Result};

/// Entries that one task handles: enough to hide the cost of scheduling it.
const ENTRIES_PER_TASK: usize = 1 << 16;

/// An integer type that SciPy uses for indices.
pub trait Index: Copy + Send + Sync {
    /// The index as a position. A negative one becomes too large to be in bounds.
    fn position(self) -> usize;
    /// The index of a position, which the caller knows to fit.
    fn at(position: usize) -> Self;
}

/// A type of matrix entry. Integers are summed as `i64` and floats as `f64`.
pub trait Count: Copy + Sync {
    /// The type of a running sum.
    type Sum: Copy + Default + PartialEq;
    /// The type in which a finished sum is stored.
    type Total: Copy + Send;
    /// Add to a running sum, unless that overflows.
    fn add_to(self, sum: Self::Sum) -> Option<Self::Sum>;
    /// The stored form of a sum, unless it is not finite.
    fn total(sum: Self::Sum) -> Option<Self::Total>;
}

macro_rules! indices {
    ($($index:ty),*) => {$(
        impl Index for $index {
            #[inline]
            fn position(self) -> usize {
                self as usize
            }
            #[inline]
            fn at(position: usize) -> Self {
                position as Self
            }
        }
    )*};
}

macro_rules! integer_counts {
    ($($count:ty),*) => {$(
        impl Count for $count {
            type Sum = i64;
            type Total = i64;
            #[inline]
            fn add_to(self, sum: i64) -> Option<i64> {
                sum.checked_add(self.try_into().ok()?)
            }
            #[inline]
            fn total(sum: i64) -> Option<i64> {
                Some(sum)
            }
        }
    )*};
}

macro_rules! float_counts {
    ($($count:ty),*) => {$(
        impl Count for $count {
            type Sum = f64;
            type Total = Self;
            #[inline]
            fn add_to(self, sum: f64) -> Option<f64> {
                Some(sum + f64::from(self))
            }
            #[inline]
            fn total(sum: f64) -> Option<Self> {
                Some(sum as Self).filter(|total| total.is_finite())
            }
        }
    )*};
}

indices!(i32, i64);
integer_counts!(i8, i16, i32, i64, u8, u16, u32, u64);
float_counts!(f32, f64);

/// The layout of the cluster sums of one CSR matrix. Its methods use the current rayon pool.
pub struct ClusterSums<'a, I> {
    indptr: &'a [I],
    indices: &'a [I],
    /// Each column's cluster. Dropped columns share the spare slot `n_clusters`, to save a branch.
    slots: Vec<u32>,
    n_clusters: usize,
    /// Where each row of the result starts, and where the last one ends.
    row_starts: Vec<usize>,
}

impl<'a, I: Index> ClusterSums<'a, I> {
    /// Check a matrix's structure and lay out its sums. `labels` has each column's cluster, or -1.
    pub fn new(
        indptr: &'a [I],
        indices: &'a [I],
        labels: &[i64],
        n_clusters: usize,
    ) -> Result<Self> {
        check_indptr(indptr, indices.len())?;
        let mut sums = Self {
            indptr,
            indices,
            slots: slots_of(labels, n_clusters)?,
            n_clusters,
            row_starts: Vec::new(),
        };
        sums.row_starts = sums.count_rows()?;
        Ok(sums)
    }

    /// The `indptr` of the result.
    pub fn indptr(&self) -> Vec<I> {
        self.row_starts.iter().map(|&start| I::at(start)).collect()
    }

    /// The number of entries in the result.
    pub fn n_entries(&self) -> usize {
        self.row_starts[self.row_starts.len() - 1]
    }

    /// Write the result's `indices` and `data`, and say whether any of its entries is zero.
    ///
    /// # Panics
    ///
    /// If `clusters` or `totals` is shorter than [`Self::n_entries`].
    pub fn fill<C: Count>(
        &self,
        counts: &[C],
        mut clusters: &mut [I],
        mut totals: &mut [C::Total],
    ) -> Result<bool> {
        if counts.len() != self.indices.len() {
            return Err(malformed("data and indices differ in length"));
        }
        let mut tasks = Vec::new();
        for rows in self.row_blocks() {
            let size = self.row_starts[rows.end] - self.row_starts[rows.start];
            let (block_clusters, block_totals);
            (block_clusters, clusters) = clusters.split_at_mut(size);
            (block_totals, totals) = totals.split_at_mut(size);
            tasks.push((rows, block_clusters, block_totals));
        }
        let n_slots = self.n_clusters + 1;
        tasks
            .into_par_iter()
            .map_init(
                || (RowSlots::new(n_slots), vec![C::Sum::default(); n_slots]),
                |(present, sums), (rows, clusters, totals)| {
                    self.fill_rows(rows, counts, present, sums, clusters, totals)
                },
            )
            .try_reduce(|| false, |left, right| Ok(left || right))
    }

    fn fill_rows<C: Count>(
        &self,
        rows: Range<usize>,
        counts: &[C],
        present: &mut RowSlots,
        sums: &mut [C::Sum],
        clusters: &mut [I],
        totals: &mut [C::Total],
    ) -> Result<bool> {
        let mut has_zero = false;
        let mut written = 0;
        for row in rows {
            self.load(row, present)?;
            for (&slot, count) in present.slots.iter().zip(&counts[self.entries_of(row)]) {
                let sum = &mut sums[slot as usize];
                *sum = count.add_to(*sum).ok_or_else(|| not_finite(row))?;
            }
            C::total(std::mem::take(&mut sums[self.n_clusters])).ok_or_else(|| not_finite(row))?;
            for (first_slot, mut bits) in present.drain() {
                while bits != 0 {
                    let slot = first_slot + bits.trailing_zeros() as usize;
                    bits &= bits - 1;
                    let sum = std::mem::take(&mut sums[slot]);
                    has_zero |= sum == C::Sum::default();
                    clusters[written] = I::at(slot);
                    totals[written] = C::total(sum).ok_or_else(|| not_finite(row))?;
                    written += 1;
                }
            }
        }
        Ok(has_zero)
    }

    fn count_rows(&self) -> Result<Vec<usize>> {
        let blocks: Vec<Vec<usize>> = self
            .row_blocks()
            .into_par_iter()
            .map_init(
                || RowSlots::new(self.n_clusters + 1),
                |present, rows| rows.map(|row| self.count_row(row, present)).collect(),
            )
            .collect::<Result<_>>()?;
        let mut starts = vec![0];
        for size in blocks.into_iter().flatten() {
            starts.push(starts[starts.len() - 1] + size);
        }
        Ok(starts)
    }

    fn count_row(&self, row: usize, present: &mut RowSlots) -> Result<usize> {
        self.load(row, present)?;
        Ok(present
            .drain()
            .map(|(_, bits)| bits.count_ones() as usize)
            .sum())
    }

    fn load(&self, row: usize, present: &mut RowSlots) -> Result<()> {
        let columns = &self.indices[self.entries_of(row)];
        // Looked up in a loop of their own, the slots' cache misses overlap.
        present.slots.resize(columns.len(), 0);
        for (slot, column) in present.slots.iter_mut().zip(columns) {
            *slot = *self
                .slots
                .get(column.position())
                .ok_or_else(|| malformed(&format!("row {row} has a column out of range")))?;
        }
        present.mark_all_but(self.n_clusters);
        Ok(())
    }

    fn entries_of(&self, row: usize) -> Range<usize> {
        self.indptr[row].position()..self.indptr[row + 1].position()
    }

    /// Consecutive rows in blocks of about equal work.
    fn row_blocks(&self) -> Vec<Range<usize>> {
        let n_rows = self.indptr.len() - 1;
        let mut blocks = Vec::new();
        let mut start = 0;
        while start < n_rows {
            let enough = self.indptr[start].position() + ENTRIES_PER_TASK;
            let end = self.indptr[..n_rows].partition_point(|first| first.position() < enough);
            blocks.push(start..end);
            start = end;
        }
        blocks
    }
}

/// The slots that one row touches.
struct RowSlots {
    /// One for each entry of the row.
    slots: Vec<u32>,
    /// The same as a set, 64 slots to a word.
    words: Vec<u64>,
    /// The words that `drain` will visit, in ascending order.
    visits: Vec<usize>,
}

impl RowSlots {
    /// Reading this many empty words costs about as much as sorting one entry.
    const WORDS_PER_ENTRY: usize = 8;

    fn new(n_slots: usize) -> Self {
        Self {
            slots: Vec::new(),
            words: vec![0; n_slots.div_ceil(64)],
            visits: Vec::new(),
        }
    }

    fn mark_all_but(&mut self, spare: usize) {
        let words = self.words.as_mut_slice();
        for &slot in &self.slots {
            words[slot as usize / 64] |= 1 << (slot % 64);
        }
        words[spare / 64] &= !(1 << (spare % 64));
    }

    /// Empty the set, giving each word's first slot and its bits.
    fn drain(&mut self) -> impl Iterator<Item = (usize, u64)> {
        self.visits.clear();
        if self.slots.len() * Self::WORDS_PER_ENTRY < self.words.len() {
            self.visits
                .extend(self.slots.iter().map(|&slot| slot as usize / 64));
            self.visits.sort_unstable();
        } else {
            self.visits.extend(0..self.words.len());
        }
        let words = &mut self.words;
        self.visits
            .iter()
            .map(move |&word| (word * 64, std::mem::take(&mut words[word])))
    }
}

fn check_indptr<I: Index>(indptr: &[I], n_entries: usize) -> Result<()> {
    let rises = indptr.is_sorted_by_key(|start| start.position());
    match (indptr.first(), indptr.last()) {
        (Some(first), Some(last))
            if rises && first.position() == 0 && last.position() <= n_entries =>
        {
            Ok(())
        }
        _ => Err(malformed(
            "indptr must rise from 0 to the length of indices",
        )),
    }
}

fn slots_of(labels: &[i64], n_clusters: usize) -> Result<Vec<u32>> {
    let spare = i32::try_from(n_clusters)
        .map_err(|_| Error::InvalidInput(format!("{n_clusters} clusters are too many")))?;
    labels
        .iter()
        .map(|&label| match label {
            -1 => Ok(spare as u32),
            _ if (0..i64::from(spare)).contains(&label) => Ok(label as u32),
            _ => Err(Error::InvalidInput(format!(
                "label {label} is neither -1 nor one of the {n_clusters} clusters"
            ))),
        })
        .collect()
}

fn malformed(cause: &str) -> Error {
    Error::InvalidInput(format!("malformed CSR matrix: {cause}"))
}

#[cold]
fn not_finite(row: usize) -> Error {
    Error::InvalidInput(format!(
        "row {row} holds NaN or infinity, or its sums overflow"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    type Csr = (Vec<i32>, Vec<i32>, Vec<i64>);

    fn sum(indptr: &[i32], indices: &[i32], counts: &[i64], labels: &[i64]) -> Result<Csr> {
        let sums = ClusterSums::new(indptr, indices, labels, 5000)?;
        let mut clusters = vec![0; sums.n_entries()];
        let mut totals = vec![0; sums.n_entries()];
        sums.fill(counts, &mut clusters, &mut totals)?;
        Ok((sums.indptr(), clusters, totals))
    }

    #[test]
    fn sums_are_sorted_and_dropped_columns_vanish() {
        let labels = [4999, -1, 3, 4999];
        let result = sum(&[0, 4, 4, 5], &[3, 0, 1, 2, 1], &[1, 2, 4, 8, 16], &labels);
        assert_eq!(result, Ok((vec![0, 2, 2, 2], vec![3, 4999], vec![8, 3])));
    }

    #[test]
    fn broken_structure_and_overflow_are_errors() {
        assert!(sum(&[], &[], &[], &[0]).is_err());
        assert!(sum(&[0, 2, 1], &[0, 0], &[1, 1], &[0]).is_err());
        assert!(sum(&[0, 3], &[0, 0], &[1, 1], &[0]).is_err());
        assert!(sum(&[0, 1], &[-1], &[1], &[0]).is_err());
        assert!(sum(&[0, 1], &[0], &[], &[0]).is_err());
        assert!(sum(&[0, 1], &[0], &[1], &[-2]).is_err());
        assert!(sum(&[0, 2], &[0, 0], &[i64::MAX, 1], &[0]).is_err());
    }
}
