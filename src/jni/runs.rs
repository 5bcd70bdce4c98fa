//! The calls that need no frame, on floats or doubles that follow each other.
//!
//! Java has pinned and bounded every run.

use super::guard::natives;
use super::run;
use jarosite_base::{DType, Element, Result, invalid, with_float};
use jarosite_kernels::Array;
use jarosite_kernels::chunk::{self, Run};
use jarosite_kernels::gemm::{Matrix, MatrixMut, gemm};
use jarosite_kernels::reduce::{Fold, fold_run};
use jarosite_ops::op;
use jni_sys::{jboolean, jint, jlong};

natives! {
    fn mapRuns(_, op: jint, dtype: jint, len: jint, x: jlong, y: jlong, y_len: jint, z: jlong) -> jboolean {
        let dtype = DType::from_code(dtype.into())?;
        let run = |address: jlong, len: jint| Run { first: address as *mut u8, len: len as usize };
        // One element of y arrives as its bits, which on a little-endian processor lie first.
        let inputs = [run(x, len), if y_len == 1 { run(&raw const y as jlong, 1) } else { run(y, y_len) }];
        let inputs = &inputs[..if y_len == 0 { 1 } else { 2 }];
        let is_aligned = (x | inputs[inputs.len() - 1].first as jlong | z) & (dtype.width() as jlong - 1) == 0;
        let kernel = op::by_index(op as usize).and_then(|op| op.plain_kernel(dtype, inputs.len()));
        // SAFETY: Java has the runs pinned.
        let map = |kernel| unsafe { chunk::map_runs(inputs, run(z, len), (dtype, dtype), &kernel) };
        Ok((is_aligned && kernel.is_some_and(map)).into())
    }

    fn foldRun(_, fold: jint, dtype: jint, len: jint, x: jlong) -> jlong {
        let dtype = DType::from_code(dtype.into())?;
        let fold = [Fold::Sum, Fold::Product, Fold::Max, Fold::Min][fold as usize];
        // SAFETY: Java has the run pinned.
        let x = unsafe { run(x, dtype, len.into()) }?;
        let total = with_float!(dtype, T => fold_run(fold, floats::<T>(&x)?).to_f64());
        Ok(total.to_bits() as jlong)
    }

    fn multiplyRuns(
        _,
        dtype: jint,
        rows: jint,
        depth: jint,
        cols: jint,
        orders: jint,
        a: jlong,
        b: jlong,
        c: jlong
    ) -> jboolean {
        let dtype = DType::from_code(dtype.into())?;
        let area = |high: jint, wide: jint| jlong::from(high) * jlong::from(wide);
        // SAFETY: Java has the runs pinned.
        let (a, b, c) = unsafe {
            let a = run(a, dtype, area(rows, depth))?;
            (a, run(b, dtype, area(depth, cols))?, run(c, dtype, area(rows, cols))?)
        };
        if c.overlaps(&a) || c.overlaps(&b) {
            return Ok(false.into());
        }
        let ([rows, depth, cols], mut c) = ([rows, depth, cols].map(|n| n as usize), c.into_output());
        with_float!(dtype, T => {
            let a = matrix(floats::<T>(&a)?, rows, depth, orders & 1 != 0);
            let b = matrix(floats::<T>(&b)?, depth, cols, orders & 2 != 0);
            let c = match orders & 4 {
                0 => MatrixMut::by_rows(c.slice_mut(), rows, cols),
                _ => MatrixMut::by_rows(c.slice_mut(), cols, rows).transposed(),
            };
            gemm(c, a, b, 1.0, 0.0)?
        });
        Ok(true.into())
    }
}

fn floats<T: Element>(array: &Array) -> Result<&[T]> {
    array
        .as_slice()
        .ok_or_else(|| invalid!("wanted floats or doubles, got {}", array.dtype()))
}

fn matrix<T: Element>(values: &[T], rows: usize, cols: usize, is_f_order: bool) -> Matrix<'_, T> {
    match is_f_order {
        true => Matrix::by_rows(values, cols, rows).transposed(),
        false => Matrix::by_rows(values, rows, cols),
    }
}
