//! Sequences, as the compiler's lists.

use super::control::subgraph;
use super::{Scope, Translator};
use crate::call::Settings;
use jarosite_base::{DType, Result};
use jarosite_compiler::actions::ListOp;
use jarosite_compiler::dataflow::Edge;

impl Translator<'_> {
    fn length(&mut self, list: Edge) -> Result<Edge> {
        let length = self.list(ListOp::Length, &[list])?;
        self.step("SequenceLength", &[length], |x| x[0].to(DType::I64))
    }

    /// A negative position counts from the end.
    fn position(&mut self, list: Edge, position: Edge) -> Result<Edge> {
        let length = self.length(list)?;
        self.step("SequenceAt", &[position, length], |x| {
            let position = x[0].to(DType::I64)?;
            position.lt(0.0)?.select(position.add(&x[1])?, &position)
        })
    }

    /// The catalogue has checked that the inputs which the op requires are there.
    pub(super) fn sequence(
        &mut self,
        op: &str,
        inputs: &[Edge],
        settings: &Settings,
    ) -> Result<Edge> {
        match (op, inputs) {
            ("SequenceLength", &[list]) => self.length(list),
            ("SequenceAt", &[list, position]) => {
                let position = self.position(list, position)?;
                self.list(ListOp::Item, &[list, position])
            }
            ("SequenceInsert", &[list, item]) => self.list(ListOp::Push, &[list, item]),
            ("SequenceInsert", &[list, item, position]) => {
                let position = self.position(list, position)?;
                self.list(ListOp::Insert, &[list, position, item])
            }
            ("SequenceErase", &[list, ref position @ ..]) => {
                let position = position
                    .first()
                    .copied()
                    .unwrap_or(self.number(DType::I64, -1)?);
                let position = self.position(list, position)?;
                self.list(ListOp::Erase, &[list, position])
            }
            ("ConcatFromSequence", _) => {
                let (axis, is_new) = (settings.int("axis", 0)?, settings.flag("new_axis", false)?);
                self.list(ListOp::Join { axis, is_new }, inputs)
            }
            ("SplitToSequence", _) => {
                let (axis, keeps_axis) =
                    (settings.int("axis", 0)?, settings.flag("keepdims", true)?);
                self.list(ListOp::Split { axis, keeps_axis }, inputs)
            }
            _ => inputs.iter().try_fold(self.empty_list()?, |list, &item| {
                self.list(ListOp::Push, &[list, item])
            }),
        }
    }

    pub(super) fn sequence_map(
        &mut self,
        inputs: &[Edge],
        settings: &Settings,
        scope: &Scope,
    ) -> Result<Vec<Edge>> {
        let (body, count) = (subgraph(settings, "body")?, self.length(inputs[0])?);
        let empties = vec![self.empty_list()?; body.outputs.len()];
        self.repeat((Some(count), None), &empties, |own, [round, _], lists| {
            let item = |&input: &Edge| own.list(ListOp::ItemOrSelf, &[input, round]);
            let items = inputs.iter().map(item).collect::<Result<Vec<_>>>()?;
            let results = own.call(body, &items, scope)?;
            Ok((None, own.pushed(lists, &results)?))
        })
    }
}
