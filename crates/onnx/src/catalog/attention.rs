//! Attention with its caches and masks, and rotary embeddings.

use super::Catalog;
use crate::call::Call;
use jarosite_base::{DType, Dim, Result, ensure};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::linear::diagonal::diagonal_offsets;
use jarosite_ops::catalog::shape::describe::counted;
use jarosite_ops::catalog::shape::{full, iota, joined, stacked};

pub fn declare(ops: &mut Catalog) {
    let signature = "3-7 is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap softmax_precision";
    ops.many("Attention", signature, attention);
    ops.one(
        "RotaryEmbedding",
        "3-4 interleaved num_heads rotary_embedding_dim",
        |x| {
            let angles = |cache: &Tensor| {
                x.optional(3)
                    .map_or(Ok(cache.clone()), |places| cache.take(places, 0))
            };
            let heads = into_heads(&x[0], || x.count("num_heads"))?;
            like_input(
                rotated(
                    &heads,
                    [&angles(&x[1])?, &angles(&x[2])?],
                    x.flag("interleaved", false)?,
                )?,
                &x[0],
            )
        },
    );
}

/// From [batch, steps, features] to [batch, heads, steps, size], unless it has heads already.
pub(super) fn into_heads(x: &Tensor, count: impl FnOnce() -> Result<usize>) -> Result<Tensor> {
    if x.rank() == 4 {
        return Ok(x.clone());
    }
    let ([batch, steps, features], count) = (x.dims_of("a sequence")?, count()?);
    x.reshaped(&[batch, steps, count.into(), features / count])?
        .moved(2, 1)
}

/// Undoes [`into_heads`].
pub(super) fn like_input(heads: Tensor, input: &Tensor) -> Result<Tensor> {
    let [batch, count, steps, size] = heads.dims_of("heads")?;
    match input.rank() {
        4 => Ok(heads),
        _ => heads.moved(1, 2)?.reshaped(&[batch, steps, count * size]),
    }
}

/// Turns the leading pairs of each head by angles, whose cosines and sines are [batch, steps, pairs].
pub(super) fn rotated(
    heads: &Tensor,
    [cos, sin]: [&Tensor; 2],
    is_interleaved: bool,
) -> Result<Tensor> {
    let (pairs, size) = (cos.dim(-1)?.get()?, heads.dim(-1)?);
    let (cos, sin) = (cos.expanded(1)?, sin.expanded(1)?);
    let [first, second] = [0, 1].map(|half| match is_interleaved {
        true => heads.sliced(-1, half, pairs.into(), 2),
        false => heads.narrowed(-1, half * pairs, pairs),
    });
    let (first, second) = (first?, second?);
    let halves = [
        first.mul(&cos)?.sub(second.mul(&sin))?,
        first.mul(&sin)?.add(second.mul(&cos))?,
    ];
    let turned = match is_interleaved {
        true => stacked(&halves, -1)?.reshaped(&halves[0].dims_with(3, 2 * pairs))?,
        false => joined(&halves, -1)?,
    };
    match size.is(2 * pairs) {
        true => Ok(turned),
        false => joined(
            &[turned, heads.narrowed(-1, 2 * pairs, size - 2 * pairs)?],
            -1,
        ),
    }
}

/// The new steps after those of a cache, if there is one.
pub(super) fn after(past: Option<&Tensor>, new: Tensor) -> Result<Tensor> {
    past.map_or(Ok(new.clone()), |past| joined(&[past.clone(), new], 2))
}

/// 0 where a key may be seen, and `penalty` elsewhere.
pub(super) fn bias_of(is_seen: &Tensor, dtype: DType, penalty: f64) -> Result<Tensor> {
    is_seen.select(Tensor::scalar(dtype, 0)?, penalty)
}

/// Whether each of so many queries may see each key, where so many keys come before the first query.
pub(super) fn is_earlier(queries: Dim, keys: Dim, past: Dim) -> Result<Tensor> {
    diagonal_offsets(queries, keys)?.le(counted(past))
}

/// Whether each key lies within its example's length, as [batch, 1, 1, keys].
pub(super) fn is_within(lengths: &Tensor, keys: Dim) -> Result<Tensor> {
    let lengths =
        lengths
            .to(DType::I64)?
            .reshaped(&[lengths.count(), Dim::ONE, Dim::ONE, Dim::ONE])?;
    iota(keys, DType::I64)?.lt(lengths)
}

pub(super) struct Attending {
    /// By default, one over the root of a head's size.
    pub scale: Option<f64>,
    /// Each is added to the scores.
    pub biases: Vec<Tensor>,
    /// 0 for none.
    pub cap: f64,
}

impl Attending {
    /// Gives the scores after each step, scaled, biased, capped and normalised, and the result.
    pub fn apply(&self, queries: &Tensor, keys: &Tensor, values: &Tensor) -> Result<[Tensor; 5]> {
        let (heads, shared) = (queries.dim(1)?, keys.dim(1)?);
        let for_each_head = |x: &Tensor| match heads.is(shared) {
            true => Ok(x.clone()),
            false => x.repeated(1, heads.get()? / shared.get()?.max(1)),
        };
        let scale = self.scale.map_or_else(
            || Ok::<_, jarosite_base::Error>((queries.dim(-1)?.get()? as f64).powf(-0.5)),
            Ok,
        )?;
        let scaled = queries.mmul(&for_each_head(keys)?.t()?)?.mul(scale)?;
        let biased = match self.biases.split_first() {
            Some((first, rest)) => {
                scaled.add(rest.iter().try_fold(first.clone(), |all, own| all.add(own)))?
            }
            None => scaled.clone(),
        };
        let capped = match self.cap {
            0.0 => biased.clone(),
            cap => biased.div(cap)?.tanh()?.mul(cap)?,
        };
        let weights = capped.softmax(-1)?;
        let result = weights.mmul(&for_each_head(values)?)?;
        Ok([scaled, biased, capped, weights, result])
    }
}

fn attention(x: &Call) -> Result<Vec<Tensor>> {
    let queries = into_heads(&x[0], || x.count("q_num_heads"))?;
    let cached = |input: usize| {
        after(
            x.optional(input + 3),
            into_heads(&x[input], || x.count("kv_num_heads"))?,
        )
    };
    let (keys, values, dtype) = (cached(1)?, cached(2)?, x[0].dtype());
    let (steps, mut biases) = (keys.dim(2)?, Vec::new());
    let hidden = |is_seen: &Tensor| bias_of(is_seen, dtype, f64::NEG_INFINITY);
    if let Some(mask) = x.optional(3) {
        let bias = if mask.dtype() == DType::Bool {
            hidden(mask)?
        } else {
            mask.to(dtype)?
        };
        let lack = bias.dims_with(bias.axis(-1)?, steps - bias.dim(-1)?);
        biases.push(joined(&[bias, full(dtype, lack, f64::NEG_INFINITY)?], -1)?);
    }
    if x.flag("is_causal", false)? {
        let past = x.optional(4).map_or(Ok(0.into()), |past| past.dim(2))?;
        biases.push(hidden(&is_earlier(queries.dim(2)?, steps, past)?)?);
    }
    if let Some(lengths) = x.optional(6) {
        biases.push(hidden(&is_within(lengths, steps)?)?);
    }
    let attending = Attending {
        scale: x.maybe_float("scale")?,
        biases,
        cap: x.float("softcap", 0.0)?,
    };
    let (stages, shown) = (
        attending.apply(&queries, &keys, &values)?,
        x.int("qk_matmul_output_mode", 0)?,
    );
    ensure!(
        (0..4).contains(&shown),
        "wanted an output mode from 0 to 3, got {shown}"
    );
    Ok(vec![
        like_input(stages[4].clone(), &x[0])?,
        keys,
        values,
        stages[shown as usize].clone(),
    ])
}
