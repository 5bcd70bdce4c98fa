//! Attention in one op, with its projections, masks and caches.

use super::{plus, refuse_unless};
use crate::call::{Call, unsupported};
use crate::catalog::Catalog;
use crate::catalog::attention::{
    Attending, after, bias_of, into_heads, is_earlier, is_within, like_input, rotated,
};
use crate::catalog::quantized::integer_product;
use jarosite_base::{DType, Dim, Result, dims};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::shape::describe::counted;
use jarosite_ops::catalog::shape::{iota, stacked};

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

/// Causal attention whose heads share keys and values. Each example has its own length, and its
/// new steps enter the cache there.
fn grouped_attention(x: &Call) -> Result<Vec<Tensor>> {
    refuse_unless(x.int("smooth_softmax", 0)? != 1, "a smooth softmax")?;
    let (heads, shared) = (x.count("num_heads")?, x.count("kv_num_heads")?);
    let [queries, keys, values] = match (x.filled(1), x.filled(2)) {
        (Some(keys), Some(values)) => [(&x[0], heads), (keys, shared), (values, shared)]
            .map(|(all, count)| into_heads(all, || Ok(count))),
        _ => {
            let all = into_heads(&x[0], || Ok(heads.saturating_add(shared.saturating_mul(2))))?;
            [(0, heads), (heads, shared), (heads + shared, shared)]
                .map(|(first, count)| all.narrowed(1, first, count))
        }
    };
    let (mut queries, mut keys, values) = (queries?, keys?, values?);
    let [batch, _, steps, _] = queries.dims_of("queries")?;
    let total = x.required(6)?.reshaped(&dims![1])?.as_dims()?[0].get()?;
    let lengths = x
        .required(5)?
        .to(DType::I64)?
        .reshaped(&[batch, Dim::ONE])?;
    let starts = match steps.get()? == total {
        true => lengths.zeros_like()?,
        false => lengths.add(1.0)?.sub(counted(steps))?,
    };
    let places = starts.add(iota(steps, DType::I64))?;
    if x.flag("do_rotary", false)? {
        let places = x.optional(9).unwrap_or(&places);
        let (cos, sin) = (
            x.required(7)?.take(places, 0)?,
            x.required(8)?.take(places, 0)?,
        );
        for turned in [&mut queries, &mut keys] {
            *turned = rotated(turned, [&cos, &sin], x.flag("rotary_interleaved", false)?)?;
        }
    }
    let stored = x.optional(3).map_or(Ok(0), |past| past.dim(2)?.get())?;
    let slots = iota(total.max(stored).into(), DType::I64)?;
    let offsets = slots.sub(&starts)?;
    let is_filled = offsets.lt(counted(steps))?;
    let sources = offsets
        .lt(0.0)?
        .select(&slots, offsets.add(stored as f64))?;
    let sources = is_filled.select(sources, 0.0)?;
    let cached = |past: usize, new: Tensor| {
        let all = after(x.optional(past), new)?;
        let [_, _, length, size] = all.dims_of("a cache")?;
        let firsts = iota(batch * shared, DType::I64)?.mul(counted(length))?;
        let rows = firsts
            .reshaped(&dims![batch, shared, 1])?
            .add(sources.expanded(1))?;
        let moved = all
            .reshaped(&[batch * shared * length, size])?
            .take(&rows, 0)?;
        is_filled.expanded(1)?.expanded(3)?.select(moved, 0.0)
    };
    let (keys, values) = (cached(3, keys)?, cached(4, values)?);
    let ages = places.expanded(2)?.sub(&slots)?.expanded(1)?;
    let is_seen = match x.int("local_window_size", -1)? {
        ..0 => ages.ge(0.0)?,
        // The window is of the steps to the left, so a step's own comes on top.
        window => ages.ge(0.0)?.and(ages.le(window as f64), 0.0)?,
    };
    let mut biases = Vec::from_iter(x.optional(10).cloned());
    biases.push(bias_of(&is_seen, queries.dtype(), f64::NEG_INFINITY)?);
    refuse_unless(x.float("softcap", 0.0)? == 0.0, "capped scores")?;
    let attending = Attending {
        scale: x.maybe_float("scale")?.filter(|scale| *scale != 0.0),
        biases,
        cap: 0.0,
    };
    let [.., result] = attending.apply(&queries, &keys, &values)?;
    Ok(vec![like_input(result, &x[0])?, keys, values])
}

pub fn declare(ops: &mut Catalog) {
    let grouped = "1-11 do_rotary kv_num_heads local_window_size num_heads rotary_interleaved scale \
                   smooth_softmax softcap";
    ops.many(
        "com.microsoft.GroupQueryAttention",
        grouped,
        grouped_attention,
    );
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
