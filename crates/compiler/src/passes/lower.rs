//! Works out what is known of each value, and turns whole ops into primitives.
//!
//! On the way it folds constants, sizes, branches on constants, and reads of variables that every
//! run writes alike. An op whose primitives depend on a size or a value stays whole. What it gives
//! is then a guess, which each run checks, so the ops after it are lowered all the same.

use super::Context;
use super::editor::{Editor, Expansion, Rewritten};
use crate::actions::{Action, CellOp};
use crate::ir::{ALWAYS, Graph, NEVER, Node, ValueId};
use jarosite_base::{DType, Dim, Dims, Error, Result};
use jarosite_ops::op::Effect;
use jarosite_ops::{Spec, Tensor};
use std::iter::zip;

/// Gives [`Error::Unknown`] if it needs observations and has none.
pub fn apply(graph: &mut Graph, context: &Context) -> Result<()> {
    let mut lowering = Lowering {
        context,
        cells: steady_cells(graph),
    };
    Editor::rewrite(graph, |editor, node| lowering.node(editor, node))
}

struct Lowering<'a> {
    context: &'a Context<'a>,
    /// What each cell holds by now, or `None` if that depends on the run.
    cells: Vec<Option<ValueId>>,
}

fn steady_cells(graph: &Graph) -> Vec<Option<ValueId>> {
    let (mut cells, mut depth) = (vec![Some(NEVER); graph.cells.len()], 0);
    for node in &graph.nodes {
        match &node.action {
            Action::LoopStart => depth += 1,
            Action::LoopEnd(_) => depth -= 1,
            Action::Cell(op) if op.writes() => match graph.cell_of(node.inputs[0]) {
                Some(cell) if depth > 0 || node.place.guard != ALWAYS => cells[cell] = None,
                Some(_) => {}
                None => cells.fill(None),
            },
            _ => {}
        }
    }
    cells
}

/// Keeps the type and the fixed sizes.
fn without_symbols(spec: &Spec) -> Spec {
    let size = |dim: &Dim| if dim.is_number() { *dim } else { Dim::UNKNOWN };
    Spec::new(spec.dtype, spec.dims.iter().map(size).collect::<Dims>())
}

impl Lowering<'_> {
    fn node(&mut self, editor: &mut Editor, node: &Node) -> Rewritten {
        let spec_of = |&value: &ValueId| editor.graph.fact(value).map(Tensor::spec);
        match &node.action {
            Action::LoopStart => {
                let firsts: Vec<_> = node.inputs.iter().map(spec_of).collect();
                for (&output, first) in zip(&node.outputs, firsts) {
                    self.guess(editor, output, first);
                }
                Ok(None)
            }
            Action::LoopEnd(variables) => {
                let lasts: Vec<_> = node.inputs[1 + variables..].iter().map(spec_of).collect();
                for (&output, last) in zip(&node.outputs, lasts) {
                    self.settle(editor, output, last.as_ref().map(without_symbols));
                }
                Ok(None)
            }
            _ if node.place.guard == NEVER => Ok(Some(vec![NEVER; node.outputs.len()])),
            Action::Branch => Ok(editor.graph.number(node.inputs[0]).map(|predicate| {
                let side = |is_taken: bool| if is_taken { node.place.guard } else { NEVER };
                vec![side(predicate == 0.0), side(predicate != 0.0)]
            })),
            Action::Both => Ok(both(&node.inputs).map(|token| vec![token])),
            Action::Choose => self.choice(editor, node),
            Action::Cell(op) => self.cell(editor, node, op),
            Action::List(_) => {
                node.outputs
                    .iter()
                    .for_each(|&output| self.guess(editor, output, None));
                Ok(None)
            }
            _ => self.whole_op(editor, node),
        }
    }

    fn guess(&self, editor: &mut Editor, value: ValueId, expected: Option<Spec>) {
        let expected = expected.filter(|_| !self.context.is_wary);
        let observed = || self.context.observations?.of(value);
        if let Some(spec) = expected.or_else(observed) {
            editor.graph.describe(value, without_symbols(&spec).into());
            editor.graph.values[value].is_guess = true;
        }
    }

    /// Gives a value what is proved of it, or else a guess.
    fn settle(&self, editor: &mut Editor, value: ValueId, proved: Option<Spec>) {
        match proved {
            Some(spec) => editor.graph.describe(value, spec.into()),
            None => self.guess(editor, value, None),
        }
    }

    fn whole_op(&self, editor: &mut Editor, node: &Node) -> Rewritten {
        let count = node.outputs.len();
        if let Some(constants) = editor.fold(&node.action, &node.inputs)?
            && constants.len() == count
        {
            return Ok(Some(constants));
        }
        if self.context.observations.is_none() && editor.facts(&node.inputs).is_none() {
            return Err(Error::Unknown);
        }
        let is_pure = node.action.effect() == Effect::Pure;
        let body = |inputs: &[Tensor]| Ok(node.action.compute(inputs)?.into_vec());
        match editor.expand(&node.inputs, body, |all| is_pure && all.len() == count)? {
            Expansion::Done(outputs) => Ok(Some(outputs)),
            Expansion::Declined(specs) => {
                for (position, &output) in node.outputs.iter().enumerate() {
                    self.guess(editor, output, specs.get(position).cloned());
                }
                Ok(None)
            }
        }
    }

    fn choice(&self, editor: &mut Editor, node: &Node) -> Rewritten {
        let pairs = node.inputs.chunks(2).enumerate();
        let possible: Vec<_> = pairs.filter(|(_, pair)| pair[0] != NEVER).collect();
        let Some(&(place, first)) = possible.first() else {
            return Ok(Some(vec![NEVER; 3]));
        };
        if possible.len() == 1 || first[0] == ALWAYS {
            let place = editor
                .graph
                .literal(&Tensor::scalar(DType::I32, place as i64)?)?;
            return Ok(Some(vec![first[1], place, first[0]]));
        }
        let shared = |so_far: Option<Spec>, other: Option<Spec>| {
            let (mut spec, other) = (so_far?, other?);
            for (dim, _) in zip(&mut spec.dims, &other.dims).filter(|(a, b)| !a.is(**b)) {
                *dim = Dim::UNKNOWN;
            }
            (spec.dtype == other.dtype && spec.dims.len() == other.dims.len()).then_some(spec)
        };
        let specs = possible
            .iter()
            .map(|(_, pair)| editor.graph.fact(pair[1]).map(Tensor::spec));
        let proved = specs.reduce(shared).flatten();
        self.settle(editor, node.outputs[0], proved);
        self.settle(editor, node.outputs[1], Some(Spec::new(DType::I32, [])));
        Ok(None)
    }

    fn cell(&mut self, editor: &mut Editor, node: &Node, op: &CellOp) -> Rewritten {
        let cell = editor.graph.cell_of(node.inputs[0]);
        let held = cell.and_then(|cell| self.cells[cell].as_mut());
        let has_type = |value: ValueId, wanted: &Option<DType>| {
            wanted.is_none() || editor.graph.fact(value).map(Tensor::dtype) == *wanted
        };
        match (op, held) {
            (CellOp::Write | CellOp::WriteAlike(_), Some(held)) => *held = node.inputs[1],
            (CellOp::Read(wanted), Some(&mut value))
                if value != NEVER && has_type(value, wanted) =>
            {
                return Ok(Some(vec![value]));
            }
            (CellOp::Peek, Some(&mut value)) => return Ok(Some(vec![value])),
            (CellOp::IsSet, Some(&mut value)) => {
                return Ok(Some(vec![
                    editor.graph.literal(&CellOp::truth(value != NEVER)?)?,
                ]));
            }
            _ => node
                .outputs
                .iter()
                .for_each(|&output| self.guess(editor, output, None)),
        }
        Ok(None)
    }
}

/// One token that says the same as all of these, if there is one.
fn both(tokens: &[ValueId]) -> Option<ValueId> {
    let mut open = tokens.iter().copied().filter(|token| *token != ALWAYS);
    match open.next() {
        _ if tokens.contains(&NEVER) => Some(NEVER),
        Some(first) => open.all(|other| other == first).then_some(first),
        None => Some(ALWAYS),
    }
}
