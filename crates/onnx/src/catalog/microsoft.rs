//! The ops of `com.microsoft` that ONNX Runtime's optimiser and quantiser write into transformers.

use super::Catalog;
use super::attention::{
    Attending, after, bias_of, into_heads, is_earlier, is_within, like_input, rotated,
};
use super::elementwise::scaled_product;
use super::normalization::{layer_norm, rms_norm};
use super::quantized::{dequantized, dynamically_quantized, integer_product, quantized};
use crate::call::{Call, unsupported};
use jarosite_base::{DType, Dim, Result, dims};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::reduce::Over;
use jarosite_ops::catalog::shape::{iota, stacked, zeros};

pub fn declare(ops: &mut Catalog) {
    ops.one("com.microsoft.Gelu", "1", |x| x[0].exact_gelu());
    ops.one("com.microsoft.BiasGelu", "2", |x| {
        x[0].add(&x[1])?.exact_gelu()
    });
    ops.one("com.microsoft.FastGelu", "1-2", |x| {
        plus(x[0].clone(), x.optional(1))?.precise_gelu()
    });
    ops.one("com.microsoft.QuickGelu", "1 alpha", |x| {
        x[0].mul(x[0].mul(x.float("alpha", 1.702)?)?.sigmoid())
    });
    ops.one(
        "com.microsoft.FusedMatMul",
        "2 alpha transA transB transBatchA transBatchB",
        |x| {
            let side = |input: usize, name| {
                if x.flag(name, false)? {
                    x[input].moved(0, -2)
                } else {
                    Ok(x[input].clone())
                }
            };
            scaled_product(x, &side(0, "transBatchA")?, &side(1, "transBatchB")?)
        },
    );
    norms(ops);
    attention(ops);
    integers(ops);
}

fn plus(x: Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
    bias.into_iter().try_fold(x, |x, bias| x.add(bias))
}

fn norms(ops: &mut Catalog) {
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
        |x| {
            let required = |input: usize| {
                x.optional(input)
                    .ok_or_else(|| jarosite_base::invalid!("wanted input {input}, got none"))
            };
            let [batch, steps] = x[0].dims_of("ids")?;
            let places = x
                .optional(8)
                .map_or_else(|| iota(steps, DType::I64), |own| Ok(own.clone()))?;
            let mut sum = required(2)?
                .take(&x[0], 0)?
                .add(required(3)?.take(&places, 0))?;
            if let Some(segments) = x.optional(1) {
                sum = sum.add(required(4)?.take(segments, 0))?;
            }
            let lengths = x.optional(7).map_or_else(
                || zeros(DType::I32, [batch]),
                |mask| mask.eq(1.0)?.to(DType::I32)?.sum(Over::axis(1)),
            )?;
            Ok(vec![
                layer_norm(
                    &sum,
                    -1,
                    x.float("epsilon", 1e-12)?,
                    required(5)?,
                    x.optional(6),
                )?,
                lengths,
                sum,
            ])
        },
    );
}

fn refuse_unless(is_plain: bool, what: &str) -> Result<()> {
    is_plain.then_some(()).ok_or_else(|| unsupported(what))
}

/// A mask is a length for each example, or a 1 for each key, or for each query and key.
fn attended(
    x: &Call,
    [queries, keys, values]: [&Tensor; 3],
    mask: Option<&Tensor>,
    bias: Option<&Tensor>,
) -> Result<Tensor> {
    let (steps, total, dtype) = (queries.dim(2)?, keys.dim(2)?, queries.dtype());
    let mut biases = Vec::from_iter(bias.cloned());
    if let Some(mask) = mask {
        let is_seen = match mask.rank() {
            1 => is_within(&mask.reshaped(&[queries.dim(0)?])?, total)?,
            2 => mask.gt(0.0)?.expanded(1)?.expanded(1)?,
            3 => mask.gt(0.0)?.expanded(1)?,
            rank => return Err(unsupported(format_args!("a mask of rank {rank}"))),
        };
        biases.push(bias_of(
            &is_seen,
            dtype,
            x.float("mask_filter_value", -10_000.0)?,
        )?);
    }
    if x.flag("unidirectional", false)? {
        biases.push(bias_of(
            &is_earlier(steps, total, total - steps)?,
            dtype,
            f32::MIN.into(),
        )?);
    }
    let scale = x.maybe_float("scale")?.filter(|scale| *scale != 0.0);
    let [.., result] = Attending {
        scale,
        biases,
        cap: 0.0,
    }
    .apply(queries, keys, values)?;
    like_input(result, &x[0])
}

/// Attention on one projection of the input, which holds the queries, the keys and the values.
fn packed_attention(
    x: &Call,
    projected: &Tensor,
    [mask, past, bias]: [Option<&Tensor>; 3],
) -> Result<Vec<Tensor>> {
    refuse_unless(
        !x.flag("do_rotary", false)? && !x.flag("past_present_share_buffer", false)?,
        "this form of attention",
    )?;
    let third = projected.dim(-1)?.get()? / 3;
    let widths = x
        .maybe_ints("qkv_hidden_sizes")?
        .map_or(vec![third as i64; 3], <[i64]>::to_vec);
    let part = |nth: usize| {
        let size = |width: &i64| Dim::checked(*width)?.get();
        let sizes = widths.iter().map(size).collect::<Result<Vec<_>>>()?;
        let start = sizes
            .iter()
            .take(nth)
            .fold(0, |start: usize, size| start.saturating_add(*size));
        let heads = into_heads(
            &projected.narrowed(-1, start, *sizes.get(nth).unwrap_or(&0))?,
            || x.count("num_heads"),
        )?;
        after(
            past.filter(|_| nth > 0)
                .map(|past| past.at(0, nth - 1))
                .transpose()?
                .as_ref(),
            heads,
        )
    };
    let (queries, keys, values) = (part(0)?, part(1)?, part(2)?);
    let mut results = vec![attended(x, [&queries, &keys, &values], mask, bias)?];
    if x.outputs > 1 {
        results.push(stacked(&[keys, values], 0)?);
    }
    Ok(results)
}

fn attention(ops: &mut Catalog) {
    let packed = "2-6 do_rotary mask_filter_value num_heads past_present_share_buffer qkv_hidden_sizes \
                  rotary_embedding_dim scale unidirectional";
    ops.many("com.microsoft.Attention", packed, |x| {
        packed_attention(
            x,
            &plus(x[0].mmul(&x[1])?, x.optional(2))?,
            [3, 4, 5].map(|input| x.optional(input)),
        )
    });
    let integers =
        "5-9 do_rotary mask_filter_value num_heads past_present_share_buffer scale unidirectional";
    ops.many("com.microsoft.QAttention", integers, |x| {
        let sums = integer_product([&x[0], &x[1]], [x.optional(6), x.optional(7)])?;
        let projected = sums.to(DType::F32)?.mul(x[3].mul(&x[4]))?.add(&x[2])?;
        packed_attention(x, &projected, [x.optional(5), x.optional(8), None])
    });
    ops.many(
        "com.microsoft.MultiHeadAttention",
        "3-8 mask_filter_value num_heads scale unidirectional",
        |x| {
            let mut start = 0;
            let mut part = |input: usize| {
                let width = x[input].dim(-1)?.get()?;
                let bias = x
                    .optional(3)
                    .filter(|_| x[input].rank() == 3)
                    .map(|all| all.narrowed(0, start, width));
                start += width;
                let heads =
                    into_heads(&plus(x[input].clone(), bias.transpose()?.as_ref())?, || {
                        x.count("num_heads")
                    })?;
                after(x.optional(5 + input).filter(|_| input > 0), heads)
            };
            let (queries, keys, values) = (part(0)?, part(1)?, part(2)?);
            Ok(vec![
                attended(x, [&queries, &keys, &values], x.optional(4), x.optional(5))?,
                keys,
                values,
            ])
        },
    );
    ops.one(
        "com.microsoft.RotaryEmbedding",
        "4 interleaved num_heads rotary_embedding_dim scale is_packed_batching",
        |x| {
            refuse_unless(
                x.float("scale", 1.0)? == 1.0 && !x.flag("is_packed_batching", false)?,
                "this form of rotation",
            )?;
            let by_size = || Ok(x[0].dim(-1)?.get()? / (2 * x[2].dim(-1)?.get()?).max(1));
            let heads = into_heads(&x[0], || x.count("num_heads").or_else(|_| by_size()))?;
            let places = match x[1].rank() {
                2 => x[1].clone(),
                _ => x[1]
                    .reshaped(&dims![1, 1])?
                    .add(iota(heads.dim(2)?, DType::I64))?,
            };
            let angles = [&x[2].take(&places, 0)?, &x[3].take(&places, 0)?];
            like_input(
                rotated(&heads, angles, x.flag("interleaved", false)?)?,
                &x[0],
            )
        },
    );
}

fn integers(ops: &mut Catalog) {
    ops.one("com.microsoft.DynamicQuantizeMatMul", "3-5", |x| {
        let [steps, scale, zero] = dynamically_quantized(&x[0])?;
        let sums = integer_product([&steps, &x[1]], [Some(&zero), x.optional(3)])?;
        plus(sums.to(DType::F32)?.mul(scale.mul(&x[2]))?, x.optional(4))
    });
    ops.one("com.microsoft.MatMulIntegerToFloat", "4-7", |x| {
        let sums = integer_product([&x[0], &x[1]], [x.optional(4), x.optional(5)])?;
        plus(sums.to(DType::F32)?.mul(x[2].mul(&x[3]))?, x.optional(6))
    });
    fn pairwise(x: &Call, combine: fn(&Tensor, Tensor) -> Result<Tensor>) -> Result<Tensor> {
        let side = |first: usize| dequantized(&x[first], &x[first + 1], x.optional(first + 2));
        quantized(&combine(&side(0)?, side(3)?)?, &x[6], &x[7])
    }
    ops.one("com.microsoft.QLinearAdd", "8", |x| {
        pairwise(x, |x, y| x.add(y))
    });
    ops.one("com.microsoft.QLinearMul", "8", |x| {
        pairwise(x, |x, y| x.mul(y))
    });
    ops.one(
        "com.microsoft.QLinearGlobalAveragePool",
        "5 channels_last",
        |x| {
            refuse_unless(
                !x.flag("channels_last", false)?,
                "images with their channels last",
            )?;
            let means =
                dequantized(&x[0], &x[1], x.optional(2))?.mean(super::pooling::plane_of(&x[0])?)?;
            quantized(&means, &x[3], &x[4])
        },
    );
}
