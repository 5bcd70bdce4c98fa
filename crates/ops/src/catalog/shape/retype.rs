//! Ops that give the same values, or the same bits, another type.

use crate::catalog::prelude::*;

macro_rules! conversions {
    ($($name:ident $dtype:ident),+) => {$(
        #[op(in_place)]
        fn $name(x: &Tensor) -> Result<Tensor> {
            x.to(DType::$dtype)
        }
    )+};
}

conversions! {
    to_double F64,
    to_float32 F32,
    to_float16 F16,
    to_int32 I32,
    to_int64 I64,
    to_uint32 U32,
    to_uint64 U64
}

/// A narrower type adds a last axis for the pieces of each element, and a wider one uses it up.
#[op(alias = "BitCast", grad = [])]
fn bitcast(x: &Tensor, type_code: i64) -> Result<Tensor> {
    let (from, to) = (x.dtype(), DType::from_code(type_code)?);
    ensure!(
        from != DType::Utf8 && to != DType::Utf8,
        "wanted types of numbers, got {from} and {to}"
    );
    let mut dims = Dims::from_slice(x.dims());
    if from.width() > to.width() {
        dims.push((from.width() / to.width()).into());
    } else if from.width() < to.width() {
        let pieces = to.width() / from.width();
        ensure!(
            dims.pop().is_some_and(|last| last.agrees(pieces)),
            "wanted a last axis of size {pieces} to make {to}, got {x:?}"
        );
    }
    kernel(Spec::new(to, dims), |output| {
        with_bits!(from, From => with_bits!(to, To => output.as_bits(|output| {
            let x = x.array()?.bits().values::<From>()?;
            bytemuck::cast_slice_mut::<To, u8>(&mut output.values_mut::<To>()?)
                .copy_from_slice(bytemuck::cast_slice(&x));
            Ok(())
        })))
    })
}
