//! The distance step: many searching clusters at once against rows or a box, in single precision.
//!
//! One SIMD lane serves one searcher, so each row is read once for the whole packet. The tests here
//! never miss a cluster that is within a searcher's reach, and may pass some that are just outside.

use multiversion::multiversion;
use multiversion::target::target_cfg_f;

/// Searchers in a packet.
pub const WIDTH: usize = 32;

/// Rows tested together. With [`WIDTH`] searchers their sums fill 12 of AVX2's 16 registers.
pub const BLOCK: usize = 3;

/// A set of lanes, one bit each.
pub type Mask = u32;

/// The share by which squared distances are widened to cover the rounding of coordinates.
const MARGIN: f64 = 1e-3;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes([f32; WIDTH]);

pub struct Packet<'a> {
    /// A point among the searchers. Measuring from it keeps dot products small, and so precise.
    origin: &'a [f32],
    /// The searchers' coordinates, one entry for each dimension.
    coordinates: Vec<Lanes>,
    /// The same, measured from `origin`, and their squared lengths.
    centred: Vec<Lanes>,
    norms: Lanes,
    inverse_sizes: Lanes,
    /// The highest cost of interest to each searcher, widened by the relative rounding error.
    reaches: Lanes,
    /// The absolute rounding error of each searcher's squared distances; -∞ in an idle lane.
    slacks: Lanes,
    /// A bound on the relative error of a sum over the dimensions.
    summing_error: f32,
    /// Room for a block of rows measured from `origin`.
    block: [Vec<f32>; BLOCK],
}

impl<'a> Packet<'a> {
    /// A packet of up to [`WIDTH`] rows, each with 1 / its cluster's size, of unlimited reach.
    pub fn new(searchers: impl Iterator<Item = (&'a [f32], f32)>, origin: &'a [f32]) -> Self {
        let zeros = Lanes([0.0; WIDTH]);
        let mut packet = Self {
            origin,
            coordinates: vec![zeros; origin.len()],
            centred: vec![zeros; origin.len()],
            norms: zeros,
            inverse_sizes: zeros,
            reaches: zeros,
            slacks: Lanes([f32::NEG_INFINITY; WIDTH]),
            summing_error: (origin.len() + 16) as f32 * f32::EPSILON,
            block: std::array::from_fn(|_| origin.to_vec()),
        };
        for (lane, (row, inverse_size)) in searchers.enumerate() {
            let mut squared_length = 0.0;
            for (dim, &x) in row.iter().enumerate() {
                let centred = x - origin[dim];
                packet.coordinates[dim].0[lane] = x;
                packet.centred[dim].0[lane] = centred;
                packet.norms.0[lane] += centred * centred;
                squared_length += f64::from(x).powi(2);
            }
            // Rounding two rows moves their distance d by at most e = EPSILON |row|, besides a share
            // of d itself, and (d + e)² <= (1 + MARGIN) d² + (1 + 1 / MARGIN) e². The factor 2 covers
            // the rounding of this bound, and the last term covers underflow.
            let slack = 2.0 / MARGIN * f64::from(f32::EPSILON).powi(2) * squared_length;
            packet.slacks.0[lane] = slack as f32 + f32::MIN_POSITIVE;
            packet.inverse_sizes.0[lane] = inverse_size;
            packet.reaches.0[lane] = f32::INFINITY;
        }
        packet
    }

    /// Lose interest in clusters that cost `cost` or more to merge with the one in `lane`.
    pub fn limit(&mut self, lane: usize, cost: f64) {
        self.reaches.0[lane] = (cost * (1.0 + MARGIN + f64::from(self.summing_error))) as f32;
        if cost == 0.0 {
            self.slacks.0[lane] = f32::NEG_INFINITY;
        }
    }

    #[inline(always)]
    fn within_reach(&self, squares: &[f32; WIDTH], inverse_size: f32) -> Mask {
        let mut mask = 0;
        for (lane, &square) in squares.iter().enumerate() {
            let limit = self.reaches.0[lane] * (self.inverse_sizes.0[lane] + inverse_size);
            mask |= Mask::from(square <= limit + self.slacks.0[lane]) << lane;
        }
        mask
    }
}

/// The searchers that may reach each row, from |q - x|² = |q|² + |x|² - 2 q·x.
#[multiversion(targets("x86_64+avx512f+fma", "x86_64+avx2+fma"))]
pub fn reaching_rows(
    packet: &mut Packet,
    rows: [&[f32]; BLOCK],
    inverse_sizes: [f32; BLOCK],
) -> [Mask; BLOCK] {
    let fused = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    let mut norms = [0.0; BLOCK];
    for ((centred, row), norm) in packet.block.iter_mut().zip(rows).zip(&mut norms) {
        for ((centred, x), origin) in centred.iter_mut().zip(row).zip(packet.origin) {
            *centred = x - origin;
        }
        *norm = squared_length(centred);
    }

    let mut dots = [[0.0; WIDTH]; BLOCK];
    let [first, second, third] = &packet.block;
    for (lanes, ((&a, &b), &c)) in packet
        .centred
        .iter()
        .zip(first.iter().zip(second).zip(third))
    {
        for (dots, x) in dots.iter_mut().zip([a, b, c]) {
            for (dot, &q) in dots.iter_mut().zip(&lanes.0) {
                *dot = multiply_add(q, x, *dot, fused);
            }
        }
    }

    // The formula's rounding error is a share of |q|² + |x|², so shrinking that gives a lower bound.
    let shrink = 1.0 - packet.summing_error;
    let mut masks = [0; BLOCK];
    for (row, mut squares) in dots.into_iter().enumerate() {
        for (square, norm) in squares.iter_mut().zip(&packet.norms.0) {
            *square = (norm + norms[row]) * shrink - 2.0 * *square;
        }
        masks[row] = packet.within_reach(&squares, inverse_sizes[row]);
    }
    masks
}

/// The searchers that may reach a box, none of whose clusters exceeds `inverse_size`.
#[multiversion(targets("x86_64+avx512f+fma", "x86_64+avx2+fma"))]
pub fn reaching_box(packet: &Packet, low: &[f32], high: &[f32], inverse_size: f32) -> Mask {
    let fused = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    let mut squares = [0.0; WIDTH];
    for (lanes, (&low, &high)) in packet.coordinates.iter().zip(low.iter().zip(high)) {
        for (square, &x) in squares.iter_mut().zip(&lanes.0) {
            // Plain comparisons are one instruction each; `clamp` also has to look for NaN.
            let raised = if x > low { x } else { low };
            let gap = x - if raised < high { raised } else { high };
            *square = multiply_add(gap, gap, *square, fused);
        }
    }
    packet.within_reach(&squares, inverse_size)
}

#[inline(always)]
fn squared_length(row: &[f32]) -> f32 {
    let (chunks, rest) = row.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for chunk in chunks {
        for (sum, x) in sums.iter_mut().zip(chunk) {
            *sum += x * x;
        }
    }
    sums.iter().sum::<f32>() + rest.iter().map(|x| x * x).sum::<f32>()
}

/// `mul_add` is a slow library call where the processor lacks the instruction.
#[inline(always)]
fn multiply_add(a: f32, b: f32, sum: f32, fused: bool) -> f32 {
    if fused {
        a.mul_add(b, sum)
    } else {
        a * b + sum
    }
}
