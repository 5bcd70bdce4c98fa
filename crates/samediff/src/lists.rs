//! A `TensorArray` is a cell that holds a list. Its ops change it in place, and the values that
//! stand for it in the graph serve only to name it and to order them.

use crate::wiring::{Wiring, maker};
use crate::words::{ListStep, Step, Work};
use jarosite_base::{DType, Result, bail, ensure};
use jarosite_compiler::actions::{Action, CellOp, ListOp};
use jarosite_compiler::dataflow::{Edge, Kind, Vertex};
use jarosite_compiler::ir::{Graph, ValueId};
use jarosite_ops::Tensor;
use std::collections::HashMap;
use std::iter::zip;

/// What the outputs of a step stand for.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Undecided,
    Tensor,
    /// The array that this step made.
    Array(usize),
    /// It depends on the run.
    Either,
}

impl Meaning {
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Undecided, only) | (only, Self::Undecided) => only,
            _ if self == other => self,
            _ => Self::Either,
        }
    }

    fn at(edge: Edge, all: &[Self]) -> Self {
        maker(edge).map_or(Self::Tensor, |vertex| all[vertex])
    }

    fn of_all(steps: &[Step], vertices: &[Vertex]) -> Vec<Self> {
        let mut all = vec![Self::Undecided; steps.len()];
        loop {
            let mut is_settled = true;
            for (index, (step, vertex)) in zip(steps, vertices).enumerate() {
                let mut inputs = vertex.inputs.iter().map(|&edge| Self::at(edge, &all));
                let meaning = match step.work {
                    Work::List(ListStep::New) => Some(Self::Array(index)),
                    Work::Steer(Kind::Merge) => inputs.reduce(Self::or),
                    Work::Steer(_) | Work::List(ListStep::Write | ListStep::Unstack) => {
                        inputs.next()
                    }
                    _ => None,
                };
                let meaning = all[index].or(meaning.unwrap_or(Self::Tensor));
                is_settled &= std::mem::replace(&mut all[index], meaning) == meaning;
            }
            if is_settled {
                return all;
            }
        }
    }
}

/// Marks the vertices that have run for the last time in this round when `vertex` runs.
fn earlier_than(vertex: usize, vertices: &[Vertex]) -> Vec<bool> {
    // The second says that a vertex was reached through an `Exit`, so that all its rounds are over.
    let mut seen = vec![[false; 2]; vertices.len()];
    let mut waiting = vec![(vertex, false)];
    while let Some((index, is_over)) = waiting.pop() {
        let own = &vertices[index];
        let is_over = is_over || own.kind == Kind::Exit;
        let inputs = own.inputs.iter().copied().filter_map(maker);
        for source in inputs.chain(own.controls.iter().copied()) {
            let counts = is_over || vertices[source].kind != Kind::NextIteration;
            if counts && !std::mem::replace(&mut seen[source][usize::from(is_over)], true) {
                waiting.push((source, is_over));
            }
        }
    }
    seen.into_iter().map(|[now, over]| now || over).collect()
}

/// The handle of the cell of each step on a list.
pub struct Lists(HashMap<usize, ValueId>);

impl Lists {
    /// Refuses a program whose results would depend on the order in which ready ops are taken, or
    /// that uses an array as a tensor.
    pub fn new(steps: &[Step], wiring: &Wiring, graph: &mut Graph) -> Result<Self> {
        let meanings = Meaning::of_all(steps, &wiring.vertices);
        let mut tensors = wiring.fetches.clone();
        let mut users = HashMap::<usize, Vec<(usize, bool)>>::new();
        let mut cells = HashMap::new();
        for (index, (step, vertex)) in zip(steps, &wiring.vertices).enumerate() {
            match step.work {
                Work::Steer(Kind::Switch) => tensors.push(vertex.inputs[1]),
                Work::Steer(_) => {}
                Work::Op(..) | Work::Gradients(_) => tensors.extend(&vertex.inputs),
                Work::List(ListStep::New) => {
                    tensors.extend(&vertex.inputs);
                    cells.insert(index, graph.cell("a TensorArray")?);
                }
                Work::List(op) => {
                    let meaning = Meaning::at(vertex.inputs[0], &meanings);
                    let (array, cell) = match meaning {
                        Meaning::Array(array) if array < index => (array, cells[&array]),
                        _ => bail!("wanted the same TensorArray for an op in every run"),
                    };
                    let writes = matches!(op, ListStep::Write | ListStep::Unstack);
                    let operands = if writes {
                        2
                    } else {
                        usize::from(op == ListStep::Read)
                    };
                    tensors.extend(&vertex.inputs[1..=operands]);
                    users.entry(array).or_default().push((index, writes));
                    cells.insert(index, cell);
                }
            }
        }
        let is_tensor = |&edge: &Edge| {
            let meaning = Meaning::at(edge, &meanings);
            matches!(meaning, Meaning::Tensor | Meaning::Undecided)
        };
        ensure!(
            tensors.iter().all(is_tensor),
            "wanted a tensor as an output or an operand, got a TensorArray"
        );
        for users in users.values() {
            check_order(users, &wiring.vertices)?;
        }
        Ok(Self(cells))
    }

    /// Adds the nodes of a step, and returns its outputs.
    pub fn emit(
        &self,
        graph: &mut Graph,
        step: usize,
        op: ListStep,
        inputs: &[ValueId],
    ) -> Result<Vec<ValueId>> {
        let cell = self.0[&step];
        let mut operands = match op {
            ListStep::New => vec![graph.literal(&Tensor::scalar(DType::I64, -1i64)?)?],
            _ => graph.add(Action::Cell(CellOp::Read(None)), &[cell], 1),
        };
        let (action, taken) = match op {
            ListStep::New if inputs.is_empty() => (ListOp::Empty, inputs),
            ListStep::New => (ListOp::Reserve, &inputs[..1]),
            ListStep::Write => (ListOp::Put, &inputs[1..3]),
            ListStep::Unstack => (ListOp::PutRows, &inputs[2..3]),
            ListStep::Read => (ListOp::Item, &inputs[1..2]),
            ListStep::Size => (ListOp::Length, &[][..]),
            ListStep::Stack => (ListOp::Collect { stacks: true }, &[][..]),
            ListStep::Concat => (ListOp::Collect { stacks: false }, &[][..]),
        };
        operands.extend(taken);
        let result = graph.add(Action::List(action), &operands, 1);
        if !matches!(op, ListStep::New | ListStep::Write | ListStep::Unstack) {
            return Ok(result);
        }
        graph.add(Action::Cell(CellOp::Write), &[cell, result[0]], 0);
        // Nothing reads what stands for the array. `New` has a second output, of the same kind.
        Ok(vec![graph.literal(&Tensor::scalar(DType::F32, 0.0)?)?; 2])
    }
}

/// Takes the steps on one array, each with whether it writes.
fn check_order(users: &[(usize, bool)], vertices: &[Vertex]) -> Result<()> {
    let among_users = |&(user, _): &(usize, bool)| {
        let earlier = earlier_than(user, vertices);
        Vec::from_iter(users.iter().map(|&(other, _)| earlier[other]))
    };
    let follows: Vec<_> = users.iter().map(among_users).collect();
    for (one, &(_, writes)) in users.iter().enumerate() {
        let is_ordered = |other: usize| other == one || follows[one][other] || follows[other][one];
        ensure!(
            !writes || (0..users.len()).all(is_ordered),
            "wanted each write to a TensorArray ordered against its other ops, by a flow or a \
             control dependency"
        );
    }
    Ok(())
}
