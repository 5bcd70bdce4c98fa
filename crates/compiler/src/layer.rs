//! Fuses a product or a convolution that has constant float weights with the steps that follow it.
//!
//! Scaling and shifting by channel, which is what bias and batch norm come to, go into the weights
//! and the bias. A residual and a clamp, such as ReLU, are applied before the sums leave the
//! registers.

use super::{Action, Plan, Source, Step};
use jarosite_base::{DType, Dim, Result};
use jarosite_kernels::channels_last::Filters;
use jarosite_kernels::gemm::Finish;
use jarosite_kernels::{Output, Values};
use jarosite_ops::catalog::shape::full;
use jarosite_ops::catalog::window::Window;
use jarosite_ops::catalog::window::convolve::apply_filters;
use jarosite_ops::op::Reader;
use jarosite_ops::{Spec, Tensor};

/// Its inputs are x and perhaps a residual.
pub struct Layer {
    filters: Filters<f32>,
    /// `None` for a product.
    window: Option<Window>,
    bias: Values<f32>,
    bounds: [f32; 2],
}

impl Layer {
    pub fn bytes(&self) -> usize {
        self.filters.bytes()
    }

    pub fn run(&self, inputs: &[Tensor], spec: &Spec) -> Result<Tensor> {
        let mut output = Output::new(spec.dtype, Dim::sizes(&spec.dims)?)?;
        let residual = inputs.get(1).map(Tensor::values).transpose()?;
        let [low, high] = self.bounds;
        let finish = Finish {
            bias: &self.bias,
            residual: residual.as_deref(),
            low,
            high,
        };
        match (&self.filters, self.window) {
            (filters, Some(window)) => {
                apply_filters(filters, inputs[0].array()?, window, finish, &mut output)?
            }
            (Filters::Dense(packed), None) => {
                packed.multiply(&inputs[0].values()?, finish, output.slice_mut())?
            }
            (Filters::Depthwise(_), None) => unreachable!("only a convolution is depthwise"),
        }
        Ok(output.into())
    }
}

/// A layer that is still taking in steps.
struct Draft {
    /// [filters, channels of a group, kernel...]
    weights: Tensor,
    window: Option<Window>,
    is_depthwise: bool,
    /// For each filter; `None` while it is 1.
    scale: Option<Tensor>,
    bias: Tensor,
    residual: Option<Source>,
    bounds: Option<[f32; 2]>,
}

impl Draft {
    fn start(plan: &Plan, step: &Step) -> Result<Option<Self>> {
        let Action::Primitive(op, args) = &step.action else {
            return Ok(None);
        };
        let constants = step
            .inputs
            .iter()
            .skip(1)
            .map(Source::constant)
            .collect::<Option<Vec<_>>>();
        let is_float = |source| plan.spec_of(source).dtype == DType::F32;
        let Some(constants) = constants.filter(|_| step.inputs.iter().all(is_float)) else {
            return Ok(None);
        };
        let (weights, window, groups) = match (op.name, &constants[..]) {
            ("product", [b]) if b.rank() == 2 && args.floats == [1.0, 0.0] => (b.t()?, None, 1),
            ("convolve_last", [weights, ..]) => {
                let reader = &mut Reader::new(args.borrowed());
                (
                    Tensor::clone(weights),
                    Some(reader.required("window")?),
                    reader.required::<usize>("groups")?,
                )
            }
            _ => return Ok(None),
        };
        let bias = match constants.get(1) {
            Some(&bias) => bias.clone(),
            None => full(DType::F32, [weights.dim(0)?], 0.0)?,
        };
        Ok(Some(Self {
            weights,
            window,
            is_depthwise: groups > 1,
            scale: None,
            bias,
            residual: None,
            bounds: None,
        }))
    }

    /// A constant with one value, or one for each filter, as a vector.
    fn per_filter(source: &Source) -> Option<Tensor> {
        let constant = source
            .constant()
            .filter(|constant| constant.dtype() == DType::F32)?;
        let is_along_last = constant.dims().iter().rev().skip(1).all(|size| *size == 1);
        constant.flat().ok().filter(|_| is_along_last)
    }

    /// Takes in a step that reads the layer's result, which is in `slot`, if it can.
    fn absorb(&mut self, plan: &Plan, step: &Step, slot: usize) -> Result<bool> {
        let Action::Primitive(op, _) = &step.action else {
            return Ok(false);
        };
        let is_first = step.inputs[0].slot() == Some(slot);
        let is_symmetric = matches!(op.name, "add" | "multiply");
        if self.bounds.is_some()
            || !op.is_row()
            || !(is_first || is_symmetric)
            || plan.specs[step.outputs[0]] != plan.specs[slot]
        {
            return Ok(false);
        }
        let others: Vec<_> = step
            .inputs
            .iter()
            .filter(|input| input.slot() != Some(slot))
            .collect();
        let constants = others
            .iter()
            .map(|other| Self::per_filter(other))
            .collect::<Option<Vec<_>>>();
        let bound = |bound: &Tensor| bound.item::<f32>("a bound");
        match (op.name, constants.as_deref(), self.residual.is_some()) {
            ("add", Some([shift]), _) => self.bias = self.bias.add(shift)?,
            ("subtract", Some([shift]), _) => self.bias = self.bias.sub(shift)?,
            ("multiply", Some([factor]), false) => return self.rescale(factor),
            ("rescaled", Some([centre, factor, offset]), false) if Self::is_finite(factor)? => {
                self.bias = self.bias.sub(centre)?;
                self.rescale(factor)?;
                self.bias = self.bias.add(offset)?;
            }
            ("add", None, false) if plan.spec_of(others[0]) == plan.specs[slot] => {
                self.residual = Some(others[0].clone())
            }
            ("at_least", Some([low]), _) if low.count() == 1 => {
                self.bounds = Some([bound(low)?, f32::INFINITY])
            }
            ("clamp", Some([low, high]), _) if low.count() * high.count() == 1 => {
                self.bounds = Some([bound(low)?, bound(high)?])
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn is_finite(factor: &Tensor) -> Result<bool> {
        Ok(factor
            .values::<f32>()?
            .iter()
            .all(|value| value.is_finite()))
    }

    /// An infinite factor stays outside: in the weights it would make NaN of a sum.
    fn rescale(&mut self, factor: &Tensor) -> Result<bool> {
        if !Self::is_finite(factor)? {
            return Ok(false);
        }
        self.bias = self.bias.mul(factor)?;
        self.scale = Some(
            self.scale
                .iter()
                .try_fold(factor.broadcast_like(&self.bias)?, |all, scale| {
                    all.mul(scale)
                })?,
        );
        Ok(true)
    }

    fn finish(&self) -> Result<Layer> {
        let weights = match &self.scale {
            // With the filters last, the product keeps the order that packing reads in.
            Some(scale) => self
                .weights
                .moved(1, -1)?
                .moved(0, -1)?
                .mul(scale)?
                .moved(-1, 0)?
                .moved(-1, 1)?,
            None => self.weights.clone(),
        };
        Ok(Layer {
            filters: Filters::new(weights.array()?, self.is_depthwise)?,
            window: self.window,
            bias: self.bias.values()?,
            bounds: self.bounds.unwrap_or([f32::NEG_INFINITY, f32::INFINITY]),
        })
    }
}

/// A fused layer takes the place of the last step in it, where its residual is ready too.
pub(super) fn fuse(plan: &mut Plan) -> Result<()> {
    let mut reader = vec![usize::MAX; plan.specs.len()];
    for (index, step) in plan.steps.iter().enumerate() {
        step.inputs
            .iter()
            .filter_map(Source::slot)
            .for_each(|slot| reader[slot] = index);
    }
    let mut steps: Vec<_> = std::mem::take(&mut plan.steps)
        .into_iter()
        .map(Some)
        .collect();
    for index in 0..steps.len() {
        let Some(first) = &steps[index] else { continue };
        let Some(mut draft) = Draft::start(plan, first)? else {
            continue;
        };
        let (x, origin, mut slot, mut last) = (
            first.inputs[0].clone(),
            first.origin,
            first.outputs[0],
            index,
        );
        while let Some(Some(next)) = steps.get(reader[slot]).filter(|_| plan.reads[slot] == 1) {
            if !draft.absorb(plan, next, slot)? {
                break;
            }
            let result = next.outputs[0];
            steps[last] = None;
            (last, slot) = (reader[slot], result);
        }
        let action = Action::Layer(Box::new(draft.finish()?));
        steps[last] = Some(Step {
            action,
            inputs: [x].into_iter().chain(draft.residual).collect(),
            outputs: vec![slot],
            origin,
        });
    }
    plan.steps = steps.into_iter().flatten().collect();
    Ok(())
}
