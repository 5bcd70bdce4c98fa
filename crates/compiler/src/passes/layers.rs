//! Packs the constant weights of products and convolutions, and fuses the steps that follow.
//!
//! Scaling and shifting by channel, which is what bias and batch norm come to, go into the weights
//! and the bias. A residual and a clamp, such as ReLU, become the epilogue.

use super::Context;
use crate::actions::{Action, Call, Layer, Weights};
use crate::ir::{Graph, Node, Uses, ValueId};
use crate::key::Key;
use crate::store::Store;
use jarosite_base::{DType, Dim, Dims, Result};
use jarosite_kernels::convolve::Filters;
use jarosite_kernels::gemm::Real;
use jarosite_ops::Tensor;
use jarosite_ops::catalog::shape::full;
use jarosite_ops::catalog::window::Window;
use std::sync::Arc;

/// A layer takes the place of the last node in it, where its residual is ready too.
pub fn apply(graph: &mut Graph, context: &Context) -> Result<()> {
    let uses = Uses::of(graph);
    let mut nodes: Vec<_> = std::mem::take(&mut graph.nodes)
        .into_iter()
        .map(Some)
        .collect();
    for index in 0..nodes.len() {
        let Some(first) = &nodes[index] else { continue };
        let Some(mut draft) = Draft::start(graph, first)? else {
            continue;
        };
        let (place, mut value, mut last) = (first.place, first.outputs[0], index);
        while let Some(&[reader]) = uses.near_readers(last, value)
            && let Some(next) = &nodes[reader]
            && draft.absorb(graph, next, value)?
        {
            value = next.outputs[0];
            nodes[last] = None;
            last = reader;
        }
        nodes[last] = Some(Node {
            action: Action::Layer(Arc::new(draft.finish(context.store)?)),
            inputs: draft.inputs,
            outputs: vec![value],
            place,
        });
    }
    graph.nodes = nodes.into_iter().flatten().collect();
    Ok(())
}

/// A layer that is still taking in nodes.
struct Draft {
    inputs: Vec<ValueId>,
    /// [filters, channels of a group, kernel...]
    weights: Tensor,
    weights_key: Key,
    window: Option<Window>,
    groups: usize,
    /// For each filter; `None` while it is 1.
    scale: Option<Tensor>,
    bias: Tensor,
    reshape: Option<Arc<Call>>,
    /// The last axes of the result, which hold the filters. A reshape may split them into heads.
    filter_axes: Dims,
    has_residual: bool,
    bounds: Option<[f64; 2]>,
}

fn is_finite(factor: &Tensor) -> Result<bool> {
    Ok(factor
        .values::<f64>()?
        .iter()
        .all(|value| value.is_finite()))
}

impl Draft {
    fn start(graph: &Graph, node: &Node) -> Result<Option<Self>> {
        let (Some(call), [x, others @ ..]) = (node.action.call(), &node.inputs[..]) else {
            return Ok(None);
        };
        let Some(dtype @ (DType::F32 | DType::F64)) = graph.fact(*x).map(Tensor::dtype) else {
            return Ok(None);
        };
        let constant =
            |&input: &ValueId| graph.constant_of(input).filter(|own| own.dtype() == dtype);
        let constants = others.iter().map(constant).collect::<Option<Vec<_>>>();
        let (weights, window, groups, factor) =
            match (call.op.name, constants.as_deref(), &call.args.floats[..]) {
                ("product", Some([b]), &[alpha, 0.0]) if b.rank() == 2 && alpha.is_finite() => {
                    (b.t()?, None, 1, alpha)
                }
                ("convolve_last", Some(&[weights, ..]), _) => {
                    let reader = &mut call.reader();
                    let window = reader.required("window")?;
                    (
                        weights.clone(),
                        Some(window),
                        reader.required("groups")?,
                        1.0,
                    )
                }
                _ => return Ok(None),
            };
        if weights.count() == 0 {
            return Ok(None);
        }
        let filters = [weights.dim(0)?];
        let bias = others.get(1).and_then(constant).cloned();
        Ok(Some(Self {
            inputs: vec![*x],
            weights_key: graph.values[others[0]].key,
            weights,
            window,
            groups,
            scale: (factor != 1.0)
                .then(|| full(dtype, filters, factor))
                .transpose()?,
            bias: bias.map_or_else(|| full(dtype, filters, 0.0), Ok)?,
            reshape: None,
            filter_axes: filters[..].into(),
            has_residual: false,
            bounds: None,
        }))
    }

    /// A constant with one value, or one for each filter, as a vector.
    fn per_filter(&self, graph: &Graph, value: ValueId) -> Option<Tensor> {
        let constant = graph.constant_of(value)?;
        if constant.count() == 1 {
            return constant.flat().ok();
        }
        let leading = constant.rank().saturating_sub(self.filter_axes.len());
        let dims = [&vec![Dim::ONE; leading], &self.filter_axes[..]].concat();
        constant.broadcast(&dims).and_then(|all| all.flat()).ok()
    }

    /// Takes in a node that reads the layer's result, which is `value`, if it can.
    fn absorb(&mut self, graph: &Graph, node: &Node, value: ValueId) -> Result<bool> {
        let facts = (
            node.outputs.first().and_then(|&output| graph.fact(output)),
            graph.fact(value),
        );
        let (Action::Call(call), (Some(after), Some(before))) = (&node.action, facts) else {
            return Ok(false);
        };
        if self.bounds.is_some() {
            return Ok(false);
        }
        if call.is("reshaped") && self.reshape.is_none() && !self.has_residual {
            let mut tails = (0..after.rank()).rev().map(|first| &after.dims()[first..]);
            let Some(tail) = tails.find(|tail| Dim::product(tail).is(self.bias.count())) else {
                return Ok(false);
            };
            (self.reshape, self.filter_axes) = (Some(call.clone()), tail.into());
            self.inputs.extend(&node.inputs[1..]);
            return Ok(true);
        }
        let others: Vec<_> = node
            .inputs
            .iter()
            .copied()
            .filter(|own| *own != value)
            .collect();
        let has_type = |&other: &ValueId| {
            graph
                .fact(other)
                .is_some_and(|x| x.dtype() == before.dtype())
        };
        let is_in_order = node.inputs[0] == value || call.is("add") || call.is("multiply");
        if !is_in_order
            || !others.iter().all(has_type)
            || !Dim::all_agree(after.dims(), before.dims())
        {
            return Ok(false);
        }
        let constants = others.iter().map(|&other| self.per_filter(graph, other));
        let constants = constants.collect::<Option<Vec<_>>>();
        let bound = |bound: &Tensor| bound.item::<f64>("a bound");
        match (call.op.name, constants.as_deref(), self.has_residual) {
            ("add", Some([shift]), _) => self.bias = self.bias.add(shift)?,
            ("subtract", Some([shift]), _) => self.bias = self.bias.sub(shift)?,
            ("multiply", Some([factor]), false) => return self.rescale(factor),
            ("divide", Some([divisor]), false) => return self.rescale(&divisor.reciprocal()?),
            ("rescaled", Some([centre, factor, offset]), false) if is_finite(factor)? => {
                self.bias = self.bias.sub(centre)?;
                self.rescale(factor)?;
                self.bias = self.bias.add(offset)?;
            }
            ("add", None, false) if is_as_large(graph.fact(others[0]), before) => {
                self.inputs.push(others[0]);
                self.has_residual = true;
            }
            ("at_least", Some([low]), _) if low.count() == 1 => {
                self.bounds = Some([bound(low)?, f64::INFINITY])
            }
            ("clamp", Some([low, high]), _) if low.count() * high.count() == 1 => {
                self.bounds = Some([bound(low)?, bound(high)?])
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// An infinite factor stays outside: in the weights it would make NaN of a sum.
    fn rescale(&mut self, factor: &Tensor) -> Result<bool> {
        let mut earlier = self.scale.iter();
        let scale =
            earlier.try_fold(factor.broadcast_like(&self.bias)?, |all, own| all.mul(own))?;
        if !is_finite(&scale)? {
            return Ok(false);
        }
        (self.bias, self.scale) = (self.bias.mul(factor)?, Some(scale));
        Ok(true)
    }

    fn packed<T: Real>(&self, store: &Store) -> Result<Arc<Filters<T>>> {
        let scale_key = self
            .scale
            .as_ref()
            .map(|scale| Key::of_values(scale.array()?));
        let moves_by_one = self.window.map(|window| window.moves_by_one());
        let form = (moves_by_one, self.groups, scale_key.transpose()?);
        store.share(Key::of((self.weights_key, form)), || {
            let weights = match &self.scale {
                // With the filters last, the product keeps the order that packing reads in.
                Some(scale) => {
                    let turned = self.weights.moved(1, -1)?.moved(0, -1)?;
                    turned.mul(scale)?.moved(-1, 0)?.moved(-1, 1)?
                }
                None => self.weights.clone(),
            };
            Filters::new(weights.array()?, self.groups, moves_by_one == Some(true))
        })
    }

    fn finish(&self, store: &Store) -> Result<Layer> {
        let dtype = self.bias.dtype();
        Ok(Layer {
            weights: match dtype {
                DType::F32 => Weights::Single(self.packed(store)?),
                _ => Weights::Double(self.packed(store)?),
            },
            channels: self.weights.dim(1)?.get()? * self.groups,
            window: self.window,
            bias: self.bias.array()?.duplicated(dtype)?.into(),
            reshape: self.reshape.clone(),
            has_residual: self.has_residual,
            bounds: self.bounds,
        })
    }
}

/// Whether nothing says that one of the two is broadcast.
fn is_as_large(residual: Option<&Tensor>, result: &Tensor) -> bool {
    let stretches = |x: &Tensor| x.dims().iter().map(|dim| dim.is(1)).collect::<Vec<_>>();
    residual.is_some_and(|residual| stretches(residual) == stretches(result))
}
