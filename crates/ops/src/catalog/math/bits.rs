//! Ops on the bits of integers.
//!
//! Rows see every integer widened to 64 bits, so those that depend on the width are told it.

use crate::catalog::prelude::*;

#[row]
fn bitwise_and<T: Integer>(x: T, y: T) -> T {
    x & y
}

#[row]
fn bitwise_or<T: Integer>(x: T, y: T) -> T {
    x | y
}

#[row]
fn bitwise_xor<T: Integer>(x: T, y: T) -> T {
    x ^ y
}

#[row(internal)]
fn bitwise_not<T: Integer>(x: T) -> T {
    !x
}

/// The number of bits in a type of integers.
fn width_of(x: &Tensor) -> Result<f64> {
    ensure!(x.dtype().is_integer(), "wanted integers, got {}", x.dtype());
    Ok((8 * x.dtype().width()) as f64)
}

#[inline(always)]
fn low_bits<T: Integer>(x: T, width: T) -> u64 {
    x.cast::<u64>() & u64::MAX >> (64 - width.cast::<u64>().clamp(1, 64))
}

#[op]
fn toggle_bits(inputs: &[Tensor]) -> Result<Vec<Tensor>> {
    inputs
        .iter()
        .map(|x| width_of(x).and_then(|_| x.bitwise_not()))
        .collect()
}

/// A count that is negative or beyond the width shifts every bit out.
#[row]
fn shift_bits<T: Integer>(x: T, count: T) -> T {
    T::from_u64(
        x.cast::<u64>()
            .unbounded_shl(count.cast::<u64>().min(64) as u32),
    )
}

/// The sign fills in from the left.
#[row]
fn rshift_bits<T: Integer>(x: T, count: T) -> T {
    let sign = if x < T::ZERO { !T::ZERO } else { T::ZERO };
    let size: u64 = (x ^ sign).cast();
    T::from_u64(size.unbounded_shr(count.cast::<u64>().min(64) as u32)) ^ sign
}

#[row(internal)]
fn rotated_left<T: Integer>(x: T, count: T, #[default(64.0)] width: T) -> T {
    let (bits, width) = (low_bits(x, width), width.cast::<u32>().clamp(1, 64));
    let count = count.cast::<u32>() % width;
    T::from_u64(bits << count | bits.unbounded_shr(width - count))
}

#[op(in_place)]
fn cyclic_shift_bits(x: &Tensor, count: &Tensor) -> Result<Tensor> {
    x.rotated_left(count, width_of(x)?)
}

#[op]
fn cyclic_rshift_bits(x: &Tensor, count: &Tensor) -> Result<Tensor> {
    x.rotated_left(count.neg(), width_of(x)?)
}

#[row(internal)]
fn differing_bits<T: Integer>(x: T, y: T, #[default(64.0)] width: T) -> T {
    T::from_u64(low_bits(x ^ y, width).count_ones().into())
}

#[op]
fn bits_hamming_distance(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    ensure!(
        x.dtype() == y.dtype() && x.count().agrees(y.count()),
        "wanted inputs of one type and length, got {x:?} and {y:?}"
    );
    let counts = x.flat()?.differing_bits(y.flat(), width_of(x)?)?;
    counts.to(DType::I64)?.sum(Over::axes(&[]))
}

/// Packs whether each of 8 elements is above the threshold into a byte, the first as its top bit.
/// Booleans are packed as they are.
#[op]
fn compare_and_bitpack(x: &Tensor, threshold: &Tensor) -> Result<Tensor> {
    let last = x.dim(-1)?;
    ensure!(
        (last / 8 * 8).agrees(last),
        "wanted a last axis that is a multiple of 8, got {last}"
    );
    let bits = if x.dtype() == DType::Bool {
        x.clone()
    } else {
        x.gt(threshold.reshaped(&[]))?
    };
    let mut octets = x.dims_with(x.rank() - 1, last / 8);
    octets.push(8.into());
    let worths = Tensor::vector(DType::U8, &[128u8, 64, 32, 16, 8, 4, 2, 1])?;
    worths
        .mul(bits.reshaped(&octets))?
        .sum(Over::axis(-1))?
        .to(DType::U8)
}
