//! Ordering of slices. NaN comes after every number, as in NumPy.

use super::threads;
use crate::error::Result;
use crate::number::Number;
use std::cmp::Ordering;

/// A longer slice is first split at its median, so that its halves can be sorted at once.
const LONGEST_UNSPLIT: usize = 64 << 10;

pub fn compare<T: Number>(a: &T, b: &T) -> Ordering {
    a.partial_cmp(b)
        .unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
}

/// A single comparison, which lets the sort run without branches.
#[inline(always)]
fn compare_numbers<T: Number>(a: &T, b: &T) -> Ordering {
    if a < b {
        Ordering::Less
    } else {
        Ordering::Greater
    }
}

pub fn sort<T: Number>(values: &mut [T]) -> Result<()> {
    let mut numbers = values.len();
    for index in (0..values.len()).rev() {
        if values[index].is_nan() {
            numbers -= 1;
            values.swap(index, numbers);
        }
    }
    let mut parts = vec![&mut values[..numbers]];
    while parts[0].len() > LONGEST_UNSPLIT && parts.len() < 4 {
        let halves = parts.into_iter().flat_map(|part| {
            let (low, _, high) = part.select_nth_unstable_by(part.len() / 2, compare_numbers);
            [low, high]
        });
        parts = halves.collect();
    }
    let work = parts[0].len() * 32;
    threads::each(parts, work, |part| {
        part.sort_unstable_by(compare_numbers);
        Ok(())
    })
}

/// The position of the first largest or smallest value. NaN is skipped, as in ND4J; if there is
/// nothing else the answer is 0.
pub fn position_of_extreme<T: Number>(values: &[T], largest: bool) -> usize {
    use super::reduce::Fold;
    super::simd::run(
        #[inline(always)]
        || {
            let extreme = if largest {
                Fold::Max.slice(values)
            } else {
                Fold::Min.slice(values)
            };
            let extreme: T = crate::Element::cast(extreme);
            let has_it =
                |group: &[T; 16]| group.iter().fold(false, |seen, v| seen | (*v == extreme));
            let (groups, _) = values.as_chunks::<16>();
            let skipped = 16 * groups.iter().position(has_it).unwrap_or(groups.len());
            values[skipped..]
                .iter()
                .position(|v| *v == extreme)
                .map_or(0, |rest| skipped + rest)
        },
    )
}
