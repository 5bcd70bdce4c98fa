//! Adds a function of tensors as the primitives that it calls, and folds those that it can.

use super::{Editor, Rewritten};
use crate::actions::{Action, Call};
use crate::ir::{Node, ValueId};
use crate::key::Key;
use jarosite_base::{DType, Dim, Error, Result, symbol};
use jarosite_kernels::Stream;
use jarosite_ops::op::{self, Effect, Recording};
use jarosite_ops::{Spec, Tensor};
use std::collections::HashMap;
use std::iter::zip;
use std::sync::Arc;

pub enum Expansion {
    Done(Vec<ValueId>),
    /// The primitives would not serve every run. These are the results that it is likely to have.
    Declined(Vec<Spec>),
}

/// Runs `body`, and gives `None` if it drew random numbers.
fn without_draws<R>(body: impl FnOnce() -> R) -> Option<R> {
    let mut stream = Stream::default();
    let result = op::with_stream(&mut stream, body);
    (stream == Stream::default()).then_some(result)
}

/// The keys of strings last for one call, so no compiled graph may hold them.
fn is_text(x: &Tensor) -> bool {
    x.dtype() == DType::Utf8
}

impl Editor<'_> {
    pub fn facts(&self, values: &[ValueId]) -> Option<Vec<Tensor>> {
        let fact = |&value: &ValueId| self.graph.fact(value).cloned();
        values.iter().map(fact).collect()
    }

    /// Runs a pure action now, if its inputs are constants. One that fails is left to fail in a run
    /// that reaches it.
    pub fn fold(&mut self, action: &Action, inputs: &[ValueId]) -> Rewritten {
        let constant = |&input: &ValueId| self.graph.constant_of(input).cloned();
        let constants = inputs.iter().map(constant).collect::<Option<Vec<_>>>();
        let Some((constants, key)) = constants.and_then(|all| Some((all, action.key()?))) else {
            return Ok(None);
        };
        match without_draws(|| action.compute(&constants)) {
            Some(Ok(results)) if !results.iter().any(is_text) => {
                self.derived(key, inputs, &results).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Adds constants that follow from an action and from what is known of its inputs.
    fn derived(&mut self, action: Key, inputs: &[ValueId], all: &[Tensor]) -> Result<Vec<ValueId>> {
        let known = |&input: &ValueId| {
            let own = &self.graph.values[input];
            let dims = own.fact.iter().flat_map(Tensor::dims);
            (own.key, dims.map(|dim| dim.word()).collect::<Vec<_>>())
        };
        let key = Key::of((action, inputs.iter().map(known).collect::<Vec<_>>()));
        let constant = |(position, result): (usize, &Tensor)| {
            self.graph
                .keyed_constant(result.array()?, Key::of((key, position)))
        };
        all.iter().enumerate().map(constant).collect()
    }

    /// Records `body` on what is known of the inputs. If `is_wanted` holds for its results, and it
    /// would call the same primitives in every run, adds those.
    pub fn expand(
        &mut self,
        inputs: &[ValueId],
        body: impl FnOnce(&[Tensor]) -> Result<Vec<Tensor>>,
        is_wanted: impl FnOnce(&[Tensor]) -> bool,
    ) -> Result<Expansion> {
        let Some(facts) = self.facts(inputs) else {
            return Ok(Expansion::Declined(Vec::new()));
        };
        symbol::replace_guessed(false);
        let mut stream = Stream::default();
        let recording = match op::with_stream(&mut stream, || Recording::new(&facts, body)) {
            Ok(recording) => recording,
            Err(error @ Error::OutOfMemory(_)) => return Err(error),
            // A run that reaches it has the values, or fails with the sizes that it has.
            Err(_) => return Ok(Expansion::Declined(Vec::new())),
        };
        let has_guessed = symbol::replace_guessed(false);
        let is_plain = |node: &op::Node| {
            let mut tensors = node.args.inputs.iter().chain(&node.outputs);
            node.op.effect() == Effect::Pure && !tensors.any(is_text)
        };
        let serves = !has_guessed
            && stream == Stream::default()
            && recording.nodes().iter().all(is_plain)
            && !recording.outputs().iter().any(is_text)
            && is_wanted(recording.outputs());
        if serves {
            let (nodes, values) = (self.graph.nodes.len(), self.graph.values.len());
            if let Some(outputs) = self.add_recording(inputs, &recording)? {
                return Ok(Expansion::Done(outputs));
            }
            self.graph.nodes.truncate(nodes);
            for value in values..self.graph.values.len() {
                self.makers.remove(&value);
            }
        }
        let specs = recording.outputs().iter().map(Tensor::spec);
        Ok(Expansion::Declined(specs.collect()))
    }

    /// Puts a function of some values in place of a node with one output, if the type, the rank and
    /// every fixed size stay the same.
    pub fn replace(
        &mut self,
        node: &Node,
        inputs: &[ValueId],
        body: impl FnOnce(&[Tensor]) -> Result<Tensor>,
    ) -> Rewritten {
        let Some(old) = self.graph.fact(node.outputs[0]).map(Tensor::spec) else {
            return Ok(None);
        };
        let is_alike = |new: &[Tensor]| {
            new[0].dtype() == old.dtype && Dim::all_agree(new[0].dims(), &old.dims)
        };
        Ok(
            match self.expand(inputs, |x| Ok(vec![body(x)?]), is_alike)? {
                Expansion::Done(outputs) => Some(outputs),
                Expansion::Declined(_) => None,
            },
        )
    }

    fn add_recording(&mut self, inputs: &[ValueId], recording: &Recording) -> Rewritten {
        let ids = recording.inputs().iter().map(Tensor::id);
        let mut values: HashMap<u64, ValueId> = zip(ids, inputs.iter().copied()).collect();
        for node in recording.nodes() {
            let Some(inputs) = self.values_of(&node.args.inputs, &values)? else {
                return Ok(None);
            };
            let Some(outputs) = self.add_primitive(node, inputs)? else {
                return Ok(None);
            };
            for (tensor, output) in zip(&node.outputs, outputs) {
                self.graph.house_symbols(output, tensor);
                values.insert(tensor.id(), output);
            }
        }
        self.values_of(recording.outputs(), &values)
    }

    /// `None` if one is neither recorded nor a constant.
    fn values_of(&mut self, tensors: &[Tensor], values: &HashMap<u64, ValueId>) -> Rewritten {
        let value = |x: &Tensor| match values.get(&x.id()) {
            Some(&value) => Ok(Some(value)),
            None if x.array().is_ok() => self.graph.literal(x).map(Some),
            None => Ok(None),
        };
        tensors.iter().map(value).collect()
    }

    /// `None` if it needs a size that no value at hand has.
    fn add_primitive(&mut self, node: &op::Node, mut inputs: Vec<ValueId>) -> Rewritten {
        let mut call = Call {
            op: node.op,
            args: node.args.clone(),
            takes_sizes: false,
        };
        call.args.inputs.clear();
        let result = node.outputs.first();
        if node.outputs.iter().all(|output| output.array().is_ok()) {
            return self.derived(call.key(), &inputs, &node.outputs).map(Some);
        }
        if let Some(result) = result
            && let Some(words) = self.words_of(&call, &inputs, result)
            && let Some(sizes) = self.add_sizes(result.spec(), &words)?
        {
            return Ok(Some(vec![sizes]));
        }
        if let Some(same) = result.and_then(|result| self.simplify(&mut call, &mut inputs, result))
        {
            return Ok(Some(vec![same]));
        }
        let is_symbol = |&word: &i64| Dim::checked(word).is_ok_and(Dim::is_symbol);
        if call.args.ints.iter().any(is_symbol) {
            let spec = Spec::new(DType::I64, [call.args.ints.len().into()]);
            let Some(sizes) = self.add_sizes(spec, &call.args.ints)? else {
                return Ok(None);
            };
            inputs.push(sizes);
            call.takes_sizes = true;
        }
        let action = Action::Call(Arc::new(call));
        if let Some(constants) = self.fold(&action, &inputs)? {
            return Ok(Some(constants));
        }
        let outputs = self.add(action, &inputs, node.outputs.len());
        for (&output, tensor) in zip(&outputs, &node.outputs) {
            self.graph.describe(output, tensor.spec().into());
        }
        Ok(Some(outputs))
    }

    /// Makes a view of a view one. Returns the value that the call gives unchanged, if it does.
    fn simplify(
        &self,
        call: &mut Call,
        inputs: &mut [ValueId],
        result: &Tensor,
    ) -> Option<ValueId> {
        let x = inputs.first_mut()?;
        if call.is("permuted") {
            let rank = result.rank() as i64;
            let mut axes: Vec<_> = call
                .args
                .ints
                .iter()
                .map(|axis| axis.rem_euclid(rank))
                .collect();
            if let Some((inner, [source])) = self.made_by(*x, "permuted") {
                axes.iter_mut()
                    .for_each(|axis| *axis = inner.args.ints[*axis as usize]);
                *x = source;
            }
            call.args.ints = axes;
            return call.args.ints.is_sorted().then_some(*x);
        }
        if call.is("reshaped") {
            if let Some(source) = self.before_reshape(*x) {
                *x = source;
            }
            self.restate_sizes(&mut call.args.ints, self.graph.fact(*x)?, result);
        }
        let keeps_order = match call.op.name {
            "identity" | "stop_gradient" | "to" | "reshaped" | "broadcast" => true,
            "sliced" => matches!(call.args.ints[..], [_, 0, _, 1]),
            _ => false,
        };
        let fact = self.graph.fact(*x)?;
        let is_same = fact.dtype() == result.dtype() && Dim::all_same(fact.dims(), result.dims());
        (keeps_order && is_same).then_some(*x)
    }

    /// Spells the sizes of a reshape so that every run gives the shape that was recorded, and without
    /// a symbol where -1 says the same.
    fn restate_sizes(&self, sizes: &mut [i64], x: &Tensor, result: &Tensor) {
        let dims = result.dims();
        let is_only_symbol = dims.iter().filter(|dim| !dim.is_number()).count() == 1
            && !dims.iter().any(|dim| dim.is(0))
            && result.count().is(x.count());
        let has_symbols = sizes.iter().any(|size| *size < -1);
        for (size, dim) in zip(sizes, dims) {
            if is_only_symbol {
                *size = dim.word().max(-1);
            } else if has_symbols && self.can_tell(*dim) {
                *size = dim.word();
            }
        }
    }
}
