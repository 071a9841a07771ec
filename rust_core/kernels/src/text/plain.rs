//! The commonest spellings of numbers, read quickly and to the same bits as `read_cell` gives.

use super::Kind;

/// The last power of ten that is exact as `f64`, and the last of five that fits in `u64`.
const EXACT_PLACES: usize = 22;
const MOST_PLACES: usize = 27;

#[derive(Clone, Copy)]
struct PowerOfTen {
    nearest: f64,
    /// One over the power is `inverse / 2^shift`, but for at most 1 in the last of 64 bits.
    inverse: u64,
    shift: u32,
}

static POWERS: [PowerOfTen; MOST_PLACES + 1] = {
    let mut powers = [PowerOfTen {
        nearest: 0.0,
        inverse: 0,
        shift: 0,
    }; MOST_PLACES + 1];
    let mut n = 0;
    while n <= MOST_PLACES as u32 {
        let fives = 5_u128.pow(n);
        let shift = 64 + fives.ilog2();
        powers[n as usize] = PowerOfTen {
            nearest: (fives << n) as f64,
            inverse: (((1 << shift) - 1) / fives) as u64,
            shift: shift + n,
        };
        n += 1;
    }
    powers
};

/// The value, kind and length of the `12`, `0.5` or `2e-05` that `text` starts with.
///
/// It declines a number that has too many digits or too large an exponent, or is hard to round.
#[inline(always)]
pub(super) fn read_leading_number(text: &[u8]) -> Option<(f64, Kind, usize)> {
    let (digits, mut length, point) = read_digits(text)?;
    let (mut kind, mut places) = (Kind::Plain, 0);
    if let Some(n_whole) = point {
        places = length - n_whole - 1;
        let doubtful = places == 3 && (1..=3).contains(&n_whole) && text[0] != b'0';
        kind = if doubtful {
            Kind::DoubtfulPoint
        } else {
            Kind::DecimalPoint
        };
    } else if length < 8 && !matches!(text.get(length), Some(b'e' | b'E')) {
        return Some((digits as i64 as f64, kind, length));
    }
    if let [b'e' | b'E', sign @ (b'-' | b'+'), exponent @ ..] = &text[length..] {
        let word = word_at(exponent, 0);
        let n_digits = Some(count_digits(word)).filter(|n| (1..8).contains(n))?;
        let shift = value_of(word, n_digits) as isize;
        places = places.checked_add_signed(if *sign == b'-' { shift } else { -shift })?;
        length += 2 + n_digits;
        if kind == Kind::DoubtfulPoint {
            kind = Kind::DecimalPoint;
        }
    }
    Some((over_power_of_ten(digits, places)?, kind, length))
}

/// `digits / 10^places`, correctly rounded, unless it lies almost halfway between two floats.
#[inline(always)]
fn over_power_of_ten(digits: u64, places: usize) -> Option<f64> {
    let power = POWERS.get(places)?;
    // Up to 53 bits would be exact, but a lower bound sends a table's long numbers all one way.
    if digits < 1 << 46 && places <= EXACT_PLACES {
        return Some(digits as i64 as f64 / power.nearest);
    }
    let spare = digits.checked_ilog2().map(|log| 63 - log)?;
    let product = u128::from(digits << spare) * u128::from(power.inverse);
    // The true quotient, scaled, is from `least` to `least + 2`. It rounds as both ends do.
    let least = (product >> 66) as i64;
    let scale = f64::from_bits(u64::from(1023 + 66 - spare - power.shift) << 52);
    (least as f64 == (least + 2) as f64).then_some(least as f64 * scale)
}

/// The leading digits as an integer, if there are some and they fit; their length; and the place of
/// a point among them.
///
/// They are read eight at a time, since a loop over digits mispredicts its end in most cells.
#[inline(always)]
fn read_digits(text: &[u8]) -> Option<(u64, usize, Option<usize>)> {
    const TENS: [u64; 9] = [
        1,
        10,
        100,
        1_000,
        10_000,
        100_000,
        1_000_000,
        10_000_000,
        100_000_000,
    ];
    let (mut at, mut point) = (0, None);
    let (mut value, mut n) = next_digits(text, &mut at, &mut point);
    if n == 0 {
        return None;
    }
    while n == 8 {
        // A constant step lets the processor load the next word before it has counted this one.
        at += 8;
        let more;
        (more, n) = next_digits(text, &mut at, &mut point);
        value = value.checked_mul(TENS[n])?.checked_add(more)?;
    }
    Some((value, at + n, point))
}

/// The value and the number of up to eight digits from `at`, which moves on by 1 for a point.
#[inline(always)]
fn next_digits(text: &[u8], at: &mut usize, point: &mut Option<usize>) -> (u64, usize) {
    let mut word = word_at(text, *at);
    let mut n = count_digits(word);
    if n < 8 && point.is_none() && text.get(*at + n) == Some(&b'.') {
        *point = Some(*at + n);
        *at += 1;
        let after = u64::MAX << (8 * n);
        word = (word & !after) | (word_at(text, *at) & after);
        n = count_digits(word);
    }
    (value_of(word, n), n)
}

const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// Eight bytes, of which each digit has become its value.
#[inline(always)]
fn word_at(text: &[u8], at: usize) -> u64 {
    let bytes = text[at..].first_chunk().copied();
    bytes.map_or_else(|| padded(&text[at..]), u64::from_le_bytes) ^ (EACH_BYTE * u64::from(b'0'))
}

#[inline(always)]
fn count_digits(word: u64) -> usize {
    // Adding 118 sets the top bit of a byte that is over 9.
    let others = (word.wrapping_add(EACH_BYTE * 118) | word) & (EACH_BYTE * 0x80);
    others.trailing_zeros() as usize / 8
}

/// The number that the first digits of a word make.
#[inline(always)]
fn value_of(word: u64, n_digits: usize) -> u64 {
    let ones = word.unbounded_shl(64 - 8 * n_digits as u32);
    // Each product joins neighbours: digits into pairs, pairs into fours, and those into one.
    let pairs = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

#[cold]
#[inline(never)]
fn padded(text: &[u8]) -> u64 {
    text.iter()
        .rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::read_cell;

    fn check(cell: &str, after: &str) -> bool {
        let (value, kind) = read_cell(cell, &[]);
        let quick = read_leading_number(format!("{cell}{after}").as_bytes());
        assert!(
            quick.is_none_or(|read| read == (value, kind, cell.len())),
            "{cell}"
        );
        quick.is_some()
    }

    #[test]
    fn random_spellings_read_as_the_standard_library_reads_them() {
        let mut rng = fastrand::Rng::with_seed(0);
        let digits = |rng: &mut fastrand::Rng| -> String {
            let most = [3, 9, 22][rng.usize(..3)];
            (0..rng.usize(..=most)).map(|_| rng.digit(10)).collect()
        };
        let mut n_quick = 0;
        for _ in 0..300_000 {
            let mut cell = digits(&mut rng);
            if rng.bool() {
                cell = format!("{cell}.{}", digits(&mut rng));
            }
            if rng.bool() {
                cell += &format!("e{:+03}", rng.i32(-30..5));
            }
            n_quick += usize::from(check(
                &cell,
                ["", "\t", ",12345678", "/", ":", "é"][rng.usize(..6)],
            ));
        }
        assert!(n_quick > 180_000);
    }

    #[test]
    fn floats_in_full_are_nearly_all_read_quickly() {
        let mut rng = fastrand::Rng::with_seed(0);
        let mut spelt = || (rng.f64() * 10_f64.powi(rng.i32(-9..9))).to_string();
        let n_quick = (0..100_000).filter(|_| check(&spelt(), "\t")).count();
        assert!(n_quick > 98_000);
    }

    #[test]
    fn halfway_between_two_floats_is_rounded_rightly_or_declined() {
        let mut rng = fastrand::Rng::with_seed(0);
        for _ in 0..10_000 {
            let (whole, half) = (rng.u64(1 << 53..1 << 54), rng.u64(1 << 52..1 << 53));
            for cell in [
                format!("{whole}"),
                format!("{whole}.001"),
                format!("{half}.5"),
                format!("{half}.499"),
                format!("{half}.501"),
            ] {
                check(&cell, "");
            }
        }
        assert!(check("18446744073709551615", "") && check("0e-22", ""));
        assert!(!check("18446744073709551616", "") && !check("1e-99999999999999999999", ""));
    }
}
