//! Dot-product attention. As everywhere in ND4J's sequences, features come before time.

use crate::catalog::prelude::*;

/// The attended values, and the weights as `[batch, (heads,) keys, queries]`.
fn attend(
    queries: &Tensor,
    keys: &Tensor,
    values: &Tensor,
    mask: Option<&Tensor>,
    is_scaled: bool,
) -> Result<[Tensor; 2]> {
    let (leading @ ([_] | [_, _]), &[features, _]) =
        queries.dims().split_at(queries.rank().saturating_sub(2))
    else {
        bail!(
            "wanted queries of rank 3 or 4, got shape {:?}",
            queries.dims()
        );
    };
    let (dtype, steps) = (values.float_type("values")?, keys.dim(-1)?);
    keys.expect_dims("keys", &[leading, &[features, steps]].concat())?;
    values.expect_dims("values", &[leading, &[Dim::UNKNOWN, steps]].concat())?;
    // Halves cannot hold the penalty of a masked step.
    let wide = |x: &Tensor| x.to(dtype.computed());
    let mut scores = wide(queries)?.t()?.mmul(&wide(keys)?)?;
    if is_scaled {
        scores = scores.div((features.get()? as f64).sqrt())?;
    }
    if let Some(mask) = mask {
        let mut dims = Dims::from_elem(Dim::ONE, queries.rank());
        (dims[0], dims[queries.rank() - 1]) = (mask.dim(0)?, steps);
        ensure!(
            dims[0].agrees(leading[0]),
            "wanted a mask of shape {:?}, got {:?}",
            [leading[0], steps],
            mask.dims()
        );
        scores = scores.add(wide(mask)?.reshaped(&dims)?.sub(1.0)?.mul(1e9))?;
    }
    let weights = scores.softmax(-1)?.to(dtype)?.t()?;
    Ok([values.mmul(&weights)?, weights])
}

/// The operands are `[batch, (heads,) features, steps]`, and the mask `[batch, steps of keys]`.
#[op]
fn dot_product_attention(
    queries: &Tensor,
    keys: &Tensor,
    values: &Tensor,
    mask: Option<&Tensor>,
    is_scaled: Flag,
    with_weights: Flag,
) -> Result<Vec<Tensor>> {
    let both = attend(queries, keys, values, mask, is_scaled.0)?;
    Ok(both[..1 + usize::from(with_weights.0)].to_vec())
}

#[op(outputs = 3)]
fn dot_product_attention_bp(
    queries: &Tensor,
    keys: &Tensor,
    values: &Tensor,
    gradient: &Tensor,
    mask: Option<&Tensor>,
    is_scaled: Flag,
) -> Result<Vec<Tensor>> {
    let inputs = [queries, keys, values].map(Tensor::clone);
    gradients(&inputs, std::slice::from_ref(gradient), |x| {
        dot_product_attention(&x[0], &x[1], &x[2], mask, is_scaled, Flag(false))
    })
}

/// Projects `[batch, features, steps]` by `[heads, size, features]`, in one product.
fn into_heads(x: &Tensor, weights: &Tensor) -> Result<Tensor> {
    let [batch, features, steps] = x.dims_of("a sequence")?;
    let [heads, size, _] = weights.dims_of("a projection")?;
    weights.expect_dims("a projection", &[heads, size, features])?;
    let rows = x.t()?.reshaped(&[batch * steps, features])?;
    rows.mmul(&weights.reshaped(&[heads * size, features])?.t()?)?
        .reshaped(&[batch, steps, heads, size])?
        .moved(1, -1)
}

/// Attends with each head's projections of the operands, and mixes the results by `output_weights`.
#[op]
fn multi_head_dot_product_attention(
    queries: &Tensor,
    keys: &Tensor,
    values: &Tensor,
    query_weights: &Tensor,
    key_weights: &Tensor,
    value_weights: &Tensor,
    output_weights: &Tensor,
    mask: Option<&Tensor>,
    is_scaled: Flag,
    with_weights: Flag,
) -> Result<Vec<Tensor>> {
    let queries = into_heads(queries, query_weights)?;
    let (keys, values) = (
        into_heads(keys, key_weights)?,
        into_heads(values, value_weights)?,
    );
    let [attended, weights] = attend(&queries, &keys, &values, mask, is_scaled.0)?;
    let [batch, heads, size, steps] = attended.dims_of("heads")?;
    output_weights.expect_dims("output weights", &[heads * size, Dim::UNKNOWN])?;
    let rows = attended
        .moved(-1, 1)?
        .reshaped(&[batch * steps, heads * size])?;
    let mixed = rows
        .mmul(output_weights)?
        .reshaped(&[batch, steps, output_weights.dim(1)?])?;
    Ok([mixed.t()?, weights][..1 + usize::from(with_weights.0)].to_vec())
}

/// The inputs are the first seven of the forward op, the gradient, and perhaps the mask.
#[op(outputs = 7)]
fn multi_head_dot_product_attention_bp(inputs: &[Tensor], is_scaled: Flag) -> Result<Vec<Tensor>> {
    ensure!(
        matches!(inputs.len(), 8 | 9),
        "wanted 8 or 9 inputs, got {}",
        inputs.len()
    );
    let mask = inputs.get(8);
    gradients(&inputs[..7], &inputs[7..8], |x| {
        multi_head_dot_product_attention(
            &x[0],
            &x[1],
            &x[2],
            &x[3],
            &x[4],
            &x[5],
            &x[6],
            mask,
            is_scaled,
            Flag(false),
        )
    })
}
