//! Products of bytes that stand for numbers around a zero point.

use crate::catalog::prelude::*;
use jarosite_kernels::gemm::bytes::{ByteProduct, GROUP, LARGEST_SMALL, PANEL};
use jarosite_kernels::reduce::Fold;

/// The same values less `shift`, as bytes of a type that they then fit in.
fn shifted(x: &Tensor, dtype: DType, shift: f64) -> Result<Tensor> {
    match x.dtype() == dtype {
        true => Ok(x.clone()),
        false => x.to(DType::I32)?.sub(shift)?.to(dtype),
    }
}

/// Adds zeros at the end of an axis, up to a multiple of `unit`.
fn filled_up(x: &Tensor, axis: i64, unit: usize) -> Result<Tensor> {
    let size = x.dim(axis)?.get()?;
    let lack = Dim::from(size.next_multiple_of(unit) - size);
    x.padded(axis, [0.into(), lack], &zeros(x.dtype(), [])?)
}

/// `(a - a_zero) (b - b_zero)` over the last two axes, exactly, as `I32`. The operands are bytes,
/// signed or not, and each zero point broadcasts against its own.
///
/// All that it does to a constant `b` is folded, so a compiled graph packs that once.
#[op(internal)]
pub fn centred_product(a: &Tensor, b: &Tensor, a_zero: &Tensor, b_zero: &Tensor) -> Result<Tensor> {
    let is_bytes = |x: &Tensor| matches!(x.dtype(), DType::U8 | DType::I8);
    ensure!(
        is_bytes(a) && is_bytes(b),
        "wanted integers of 8 bits, got {a:?} and {b:?}"
    );
    let (&[depth, cols], true) = (b.dims(), a_zero.count().is(1) && b_zero.rank() < 2) else {
        // Doubles hold every such sum exactly.
        let centred = |x: &Tensor, zero: &Tensor| x.to(DType::F64)?.sub(zero.to(DType::F64));
        return centred(a, a_zero)?
            .mmul(&centred(b, b_zero)?)?
            .to(DType::I32);
    };
    let a_shift = if a.dtype() == DType::I8 { -128.0 } else { 0.0 };
    let b_shift = if b.dtype() == DType::U8 { 128.0 } else { 0.0 };
    let a_zero = a_zero.to(DType::I32)?.sub(a_shift)?.reshaped(&[])?;
    let b_zeros = b_zero.to(DType::I32)?.sub(b_shift)?.broadcast(&[cols])?;
    let b = shifted(b, DType::I8, b_shift)?;
    let whole = filled_up(&filled_up(&b, 0, GROUP)?, 1, PANEL)?;
    let blocks = whole.reshaped(&dims![
        depth.div_ceil(GROUP),
        GROUP,
        cols.div_ceil(PANEL),
        PANEL
    ])?;
    let panels = blocks.permuted(&[2, 0, 3, 1])?.flat()?;
    let bound = f64::from(LARGEST_SMALL);
    let is_high = b.max(Over::ALL)?.gt(bound)?;
    let has_large = is_high.maximum(b.min(Over::ALL)?.lt(-bound)?)?;
    let times_b = |a: &Tensor, a_zero: &Tensor, by_column: &Tensor| {
        packed_product(a, a_zero, &panels, by_column, &has_large, depth)
    };
    // This sums the columns without a wider copy of them.
    let (ones, nothing) = (full(DType::U8, [depth], 1.0)?, zeros(DType::I32, [])?);
    let sums = times_b(&ones, &nothing, &nothing.broadcast(&dims![2, cols])?)?;
    let centred_sums = sums.sub(b_zeros.mul(depth.get()? as f64))?;
    let by_column = stacked(&[b_zeros, centred_sums], 0)?;
    times_b(&shifted(a, DType::U8, a_shift)?, &a_zero, &by_column)
}

#[op(internal, primitive)]
fn packed_product(
    a: &Tensor,
    a_zero: &Tensor,
    panels: &Tensor,
    by_column: &Tensor,
    has_large: &Tensor,
    depth: Dim,
) -> Result<Tensor> {
    let [_, cols] = by_column.dims_of("zero points and sums")?;
    by_column.expect_dims("zero points and sums", &dims![2, cols])?;
    panels.expect_dims(
        "panels",
        &[depth.div_ceil(GROUP) * GROUP * cols.div_ceil(PANEL) * PANEL],
    )?;
    ensure!(
        a.dim(-1)?.agrees(depth),
        "wanted {depth} columns on the left, got {a:?}"
    );
    kernel(
        Spec::new(DType::I32, a.dims_with(a.rank() - 1, cols)),
        |output| {
            let by_column = by_column.values()?;
            let (b_zeros, centred_sums) = by_column.split_at(cols.get()?);
            let product = ByteProduct {
                a: &filled_up(a, -1, GROUP)?.values()?,
                groups: depth.get()?.div_ceil(GROUP),
                a_zero: a_zero.item("a zero point")?,
                panels: &panels.values()?,
                is_small: has_large.item::<i64>("a switch")? == 0,
                b_zeros,
                centred_sums,
            };
            product.fill(&mut output.values_mut()?)
        },
    )
}

/// Bytes for floats, with their scale and their zero point, over a range that holds 0 and all of x.
#[op(internal, primitive)]
pub fn dynamically_quantized(x: &Tensor) -> Result<[Tensor; 3]> {
    /// Each part is read twice, the second time from the cache.
    const PART: usize = 4096;
    /// Adding this rounds, and leaves a small integer in the low bits of the sum.
    const SHIFTER: f32 = (3 << 22) as f32;

    x.float_type("values")?;
    let specs = [(DType::U8, x.dims()), (DType::F32, &[]), (DType::U8, &[])];
    let specs = specs.map(|(dtype, dims)| Spec::new(dtype, dims));
    kernels(specs, |[steps, scale_out, zero_out]| {
        let x = x.values::<f32>()?;
        let mut ends = Scratch::<f32>::new(2 * x.len().div_ceil(PART))?;
        threads::rows(&mut ends, 2, PART / 2, |nth, ends| {
            let part = &x[nth * PART..x.len().min((nth + 1) * PART)];
            simd::run(
                #[inline(always)]
                || {
                    [ends[0], ends[1]] =
                        [Fold::Min.slice(part) as f32, Fold::Max.slice(part) as f32]
                },
            );
            Ok(())
        })?;
        let [low, high] = [f32::min, f32::max].map(|pick| ends.iter().copied().fold(0.0, pick));
        let scale = if low == high {
            1.0
        } else {
            (high - low) / 255.0
        };
        let zero = (-low / scale).round_ties_even() as u8;
        threads::blocks(&mut steps.values_mut::<u8>()?, 1, 1, |first, steps| {
            let x = &x[first..];
            simd::run(
                #[inline(always)]
                move || {
                    let (least, most) = (-f32::from(zero), 255.0 - f32::from(zero));
                    for (step, x) in zip(steps, x) {
                        let shifted = (x / scale).at_least(least).at_most(most) + SHIFTER;
                        *step = (shifted.to_bits() as u8).wrapping_add(zero);
                    }
                },
            );
            Ok(())
        })?;
        scale_out.fill(scale)?;
        zero_out.fill(zero)
    })
}
