//! The distance step: many searching clusters at once against rows or a box, in single precision.
//!
//! One SIMD lane serves one searcher, so each row is read once for the whole packet. The tests here
//! never miss a cluster that is within a searcher's reach, and may pass some that are just outside.

use multiversion::multiversion;
use multiversion::target::target_cfg_f;

/// Searchers in a packet.
pub const WIDTH: usize = 32;

/// A set of lanes, one bit each.
pub type Mask = u32;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes([f32; WIDTH]);

/// The share by which squared distances are widened to cover the rounding of coordinates.
const MARGIN: f64 = 1e-3;

pub struct Packet {
    /// The searchers' coordinates, one entry for each dimension.
    coordinates: Vec<Lanes>,
    inverse_sizes: Lanes,
    /// The highest cost of interest to each searcher, widened by the relative rounding error.
    reaches: Lanes,
    /// The absolute rounding error of each searcher's squared distances. Negative in an idle lane.
    slacks: Lanes,
}

impl Packet {
    /// A packet of up to [`WIDTH`] rows, each with 1 / its cluster's size, of unlimited reach.
    pub fn new<'a>(searchers: impl Iterator<Item = (&'a [f32], f32)>, n_dims: usize) -> Self {
        let zeros = Lanes([0.0; WIDTH]);
        let mut packet = Self {
            coordinates: vec![zeros; n_dims],
            inverse_sizes: zeros,
            reaches: zeros,
            slacks: Lanes([-1.0; WIDTH]),
        };
        for (lane, (row, inverse_size)) in searchers.enumerate() {
            for (lanes, &x) in packet.coordinates.iter_mut().zip(row) {
                lanes.0[lane] = x;
            }
            // Rounding two rows moves their distance d by at most e = EPSILON |row|, besides a share
            // of d itself, and (d + e)² <= (1 + MARGIN) d² + (1 + 1 / MARGIN) e². The factor 2 covers
            // the rounding of this bound, and the last term covers underflow.
            let squared_norm: f64 = row.iter().map(|&x| f64::from(x).powi(2)).sum();
            let slack = 2.0 / MARGIN * f64::from(f32::EPSILON).powi(2) * squared_norm;
            packet.slacks.0[lane] = slack as f32 + f32::MIN_POSITIVE;
            packet.inverse_sizes.0[lane] = inverse_size;
            packet.reaches.0[lane] = f32::INFINITY;
        }
        packet
    }

    /// Lose interest in clusters that cost `cost` or more to merge with the one in `lane`.
    pub fn limit(&mut self, lane: usize, cost: f64) {
        let summing_error = (self.coordinates.len() + 16) as f64 * f64::from(f32::EPSILON);
        self.reaches.0[lane] = (cost * (1.0 + MARGIN + summing_error)) as f32;
        if cost == 0.0 {
            self.slacks.0[lane] = -1.0;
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

/// The searchers that may reach each of two rows. Two at a time keep the processor's pipes full.
#[multiversion(targets("x86_64+avx512f+fma", "x86_64+avx2+fma"))]
pub fn reaching_rows(packet: &Packet, rows: [&[f32]; 2], inverse_sizes: [f32; 2]) -> [Mask; 2] {
    let fused = target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    let (mut first, mut second) = ([0.0; WIDTH], [0.0; WIDTH]);
    for (lanes, (a, b)) in packet.coordinates.iter().zip(rows[0].iter().zip(rows[1])) {
        for lane in 0..WIDTH {
            first[lane] = add_square(first[lane], lanes.0[lane] - a, fused);
            second[lane] = add_square(second[lane], lanes.0[lane] - b, fused);
        }
    }
    [
        packet.within_reach(&first, inverse_sizes[0]),
        packet.within_reach(&second, inverse_sizes[1]),
    ]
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
            let nearest = if raised < high { raised } else { high };
            *square = add_square(*square, x - nearest, fused);
        }
    }
    packet.within_reach(&squares, inverse_size)
}

/// `mul_add` is a slow library call where the processor lacks the instruction.
#[inline(always)]
fn add_square(sum: f32, x: f32, fused: bool) -> f32 {
    if fused {
        x.mul_add(x, sum)
    } else {
        x * x + sum
    }
}
