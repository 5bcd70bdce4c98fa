//! Norms that are fused with a residual sum or with embeddings.

use super::plus;
use crate::call::Call;
use crate::catalog::Catalog;
use crate::catalog::normalization::{layer_norm, rms_norm};
use crate::catalog::quantized::dequantized;
use jarosite_base::{DType, Result};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::reduce::Over;
use jarosite_ops::catalog::shape::{iota, zeros};

pub fn declare(ops: &mut Catalog) {
    ops.many("com.microsoft.SkipLayerNormalization", "3-5 epsilon", |x| {
        let (sum, epsilon) = (
            plus(x[0].clone(), x.optional(4))?.add(&x[1])?,
            x.float("epsilon", 1e-12)?,
        );
        let (norm, over) = (
            layer_norm(&sum, -1, epsilon, &x[2], x.optional(3))?,
            Over::axis(-1).keep(),
        );
        Ok(vec![
            norm,
            sum.mean(over)?,
            sum.variance(over, false)?.add(epsilon)?.rsqrt()?,
            sum,
        ])
    });
    ops.many(
        "com.microsoft.SkipSimplifiedLayerNormalization",
        "3-4 epsilon",
        |x| {
            let (sum, epsilon) = (
                plus(x[0].clone(), x.optional(3))?.add(&x[1])?,
                x.float("epsilon", 1e-12)?,
            );
            let inverse = sum
                .square()?
                .mean(Over::axis(-1).keep())?
                .add(epsilon)?
                .rsqrt()?;
            Ok(vec![
                rms_norm(&sum, -1, epsilon, &x[2])?,
                inverse.zeros_like()?,
                inverse,
                sum,
            ])
        },
    );
    ops.many(
        "com.microsoft.EmbedLayerNormalization",
        "1-9 epsilon mask_index_type",
        embedded,
    );
    ops.many(
        "com.microsoft.QEmbedLayerNormalization",
        "1-18 epsilon",
        |x| {
            let table = |input: usize| {
                let restored =
                    |steps| dequantized(steps, x.required(input + 6)?, x.optional(input + 11));
                x.optional(input).map(restored).transpose()
            };
            let tables = (2..7).map(table).collect::<Result<Vec<_>>>()?;
            let mut inputs = vec![x.optional(0), x.optional(1)];
            inputs.extend(tables.iter().map(Option::as_ref).chain([x.optional(7)]));
            embedded(&Call { inputs, ..*x })
        },
    );
}

/// The norm of the embeddings' sum, the length of each example, and that sum.
fn embedded(x: &Call) -> Result<Vec<Tensor>> {
    let [batch, steps] = x[0].dims_of("ids")?;
    let places = x
        .optional(8)
        .map_or_else(|| iota(steps, DType::I64), |own| Ok(own.clone()))?;
    let mut sum = x
        .required(2)?
        .take(&x[0], 0)?
        .add(x.required(3)?.take(&places, 0))?;
    if let Some(segments) = x.optional(1) {
        sum = sum.add(x.required(4)?.take(segments, 0))?;
    }
    let lengths = x.optional(7).map_or_else(
        || zeros(DType::I32, [batch]),
        |mask| mask.eq(1.0)?.to(DType::I32)?.sum(Over::axis(1)),
    )?;
    let epsilon = x.float("epsilon", 1e-12)?;
    let norm = layer_norm(&sum, -1, epsilon, x.required(5)?, x.optional(6))?;
    Ok(vec![norm, lengths, sum])
}
