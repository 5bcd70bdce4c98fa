//! Ordering of slices. NaN comes after every number, as in NumPy.

use super::{Scratch, simd, threads};
use jarosite_base::number::Number;
use jarosite_base::{DType, Element, Result};
use std::cmp::Ordering;
use std::iter::zip;

/// A longer slice is first split at a pivot, so that its parts fit the cache and sort at once.
const LONGEST_UNSPLIT: usize = 96 << 10;
/// The pivot is the median of so many elements.
const SAMPLES: usize = 255;
/// A shorter slice is sorted by comparisons.
const SHORTEST_COUNTED: usize = 400;
const WIDEST_DIGIT: u32 = 11;

fn compare<T: Number>(a: &T, b: &T) -> Ordering {
    a.partial_cmp(b)
        .unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
}

/// An unsigned number in the order of [`compare`].
#[inline(always)]
fn key<T: Number>(value: T) -> u64 {
    let (bits, top) = match T::DTYPE {
        // Adding zero makes the two zeros one.
        DType::F32 => (u64::from((value.cast::<f32>() + 0.0).to_bits()), 31),
        DType::F64 => ((value.to_f64() + 0.0).to_bits(), 63),
        DType::I64 => return value.cast::<u64>() ^ 1 << 63,
        _ => return value.cast(),
    };
    let all = u64::MAX >> (63 - top);
    match bits >> top {
        _ if value.is_nan() => all,
        0 => bits | 1 << top,
        _ => bits ^ all,
    }
}

/// Gives `visit` batches of items with their digits. Finding those ahead makes vector code, and
/// spares each item the wait for the address of the one before.
#[inline(always)]
fn by_batches<E: Copy>(
    items: &[E],
    digit: impl Fn(E) -> usize,
    mut visit: impl FnMut(&[E], &mut [usize]),
) {
    let mut digits = [0; 256];
    for batch in items.chunks(digits.len()) {
        simd::run(
            #[inline(always)]
            || zip(&mut digits, batch).for_each(|(slot, &item)| *slot = digit(item)),
        );
        visit(batch, &mut digits[..batch.len()]);
    }
}

/// A stable radix sort, from the lowest digit up, over the bits in which keys differ.
fn sort_by_digits<E: Element>(items: &mut [E], key: impl Fn(E) -> u64) -> Result<()> {
    let (lowest, highest) = simd::run_narrow(
        #[inline(always)]
        || {
            let keys = items.iter().map(|&item| key(item));
            keys.fold((u64::MAX, 0), |(low, high), key| {
                (low.min(key), high.max(key))
            })
        },
    );
    let bits = u64::BITS - (highest - lowest).leading_zeros();
    let passes = bits.div_ceil(WIDEST_DIGIT.min(items.len().ilog2() - 1));
    if passes == 0 {
        return Ok(());
    }
    let width = bits.div_ceil(passes);
    let (mut spare, mut places) = (Scratch::new(items.len())?, vec![0usize; 1 << width]);
    let (mut from, mut to) = (items, &mut spare[..]);
    for pass in 0..passes {
        let digit = |item: E| ((key(item) - lowest) >> (pass * width)) as usize % (1 << width);
        places.fill(0);
        by_batches(from, digit, |_, digits| {
            digits.iter().for_each(|&digit| places[digit] += 1)
        });
        let mut before = 0;
        for place in &mut places {
            before += std::mem::replace(place, before);
        }
        by_batches(from, digit, |batch, digits| {
            for digit in &mut *digits {
                let place = &mut places[*digit];
                (*digit, *place) = (*place, *place + 1);
            }
            zip(batch, digits).for_each(|(&item, place)| to[*place] = item);
        });
        (from, to) = (to, from);
    }
    if passes % 2 == 1 {
        to.copy_from_slice(from);
    }
    Ok(())
}

/// Moves the elements below a pivot to the front, and returns their number.
fn partition<T: Number>(values: &mut [T]) -> usize {
    let mut samples: [T; SAMPLES] = std::array::from_fn(|k| values[k * (values.len() / SAMPLES)]);
    let pivot = *samples.select_nth_unstable_by(SAMPLES / 2, compare).1;
    let mut low = 0;
    for index in 0..values.len() {
        // Swapping every element costs less than a branch that cannot be predicted.
        let is_low = values[index] < pivot;
        values.swap(index, low);
        low += usize::from(is_low);
    }
    low
}

pub fn sort<T: Number>(values: &mut [T]) -> Result<()> {
    let len = values.len();
    if len < SHORTEST_COUNTED {
        values.sort_unstable_by_key(|&value| key(value));
        return Ok(());
    }
    if len <= LONGEST_UNSPLIT {
        return sort_by_digits(values, key);
    }
    // Splits on this thread until there is a part for each, and then on all of them.
    let mut parts = vec![values];
    while parts.len() < threads::tasks_for(len).clamp(2, threads::count().max(2)) {
        let longest = (0..parts.len()).max_by_key(|&index| parts[index].len());
        let part = parts.swap_remove(longest.expect("there is a part"));
        let (len, low) = (part.len(), partition(part));
        if low.min(len - low) < len / 8 {
            // Many values are equal, which only helps a radix sort.
            parts.push(part);
            return threads::each(parts, len * 8, |part| sort_by_digits(part, key));
        }
        parts.extend(<[_; 2]>::from(part.split_at_mut(low)));
    }
    threads::each(parts, len * 8, sort)
}

/// Fills `positions` with those that sort `values`. Equal values keep their order.
pub fn argsort<T: Number>(values: &[T], descending: bool, positions: &mut [i64]) -> Result<()> {
    positions
        .iter_mut()
        .zip(0..)
        .for_each(|(position, own)| *position = own);
    let flipped = if descending { u64::MAX } else { 0 };
    let key_at = |position: i64| key(values[position as usize]) ^ flipped;
    if values.len() < SHORTEST_COUNTED {
        positions.sort_unstable_by_key(|&position| (key_at(position), position));
        return Ok(());
    }
    sort_by_digits(positions, key_at)
}

/// Fills `best` with the positions of the largest or smallest values, the most extreme first. Equal
/// values keep their order. `spare` is as long as `values`.
pub fn extreme_positions<T: Number>(
    values: &[T],
    largest: bool,
    best: &mut [i64],
    spare: &mut [i64],
) {
    let flipped = if largest { u64::MAX } else { 0 };
    let rank = |position: &i64| (key(values[*position as usize]) ^ flipped, *position);
    // Candidates gather until there are too many; the worst that is kept then bars most others.
    let (count, mut gathered, mut bar) = (best.len(), 0, None);
    for (position, &value) in values.iter().enumerate() {
        if bar.is_some_and(|bar| if largest { value <= bar } else { value >= bar }) {
            continue;
        }
        spare[gathered] = position as i64;
        gathered += 1;
        if gathered == 2 * count + 8 {
            let worst = spare[..gathered]
                .select_nth_unstable_by_key(count - 1, rank)
                .1;
            (gathered, bar) = (count, Some(values[*worst as usize]));
        }
    }
    spare[..gathered].select_nth_unstable_by_key(count - 1, rank);
    best.copy_from_slice(&spare[..count]);
    best.sort_unstable_by_key(rank);
}

/// The position of the first largest or smallest value. NaN is skipped, as in ND4J; if there is
/// nothing else the answer is 0.
pub fn position_of_extreme<T: Number>(values: &[T], largest: bool) -> usize {
    use super::reduce::Fold;
    simd::run(
        #[inline(always)]
        || {
            let extreme = if largest {
                Fold::Max.slice(values)
            } else {
                Fold::Min.slice(values)
            };
            let extreme: T = extreme.cast();
            let skipped = lacking::<T, 64>(values, extreme);
            let skipped = skipped + lacking::<T, 16>(&values[skipped..], extreme);
            values[skipped..]
                .iter()
                .position(|v| *v == extreme)
                .map_or(0, |rest| skipped + rest)
        },
    )
}

/// How many elements there are in the leading groups of `N` that lack a value.
#[inline(always)]
fn lacking<T: Number, const N: usize>(values: &[T], wanted: T) -> usize {
    let mut skipped = 0;
    for group in values.as_chunks::<N>().0 {
        let mut is_there = false;
        for value in group {
            is_there |= *value == wanted;
        }
        if is_there {
            break;
        }
        skipped += N;
    }
    skipped
}
