//! TensorFlow 1's arrays of tensors. Each is a list in a cell, and its flow only orders its ops.

use super::flow::Flow;
use super::node::{Graph, Node};
use jarosite_base::{DType, Dim, Dims, Result, invalid};
use jarosite_compiler::actions::{Action, CellOp, ListOp};
use jarosite_compiler::ir::{self, ValueId};
use jarosite_ops::Tensor;

#[derive(Clone, Copy)]
pub enum ArrayOp {
    New,
    Size,
    Read,
    Gather,
    Concat,
    Write,
    Scatter,
    Split,
}

/// A shape, as a list takes it.
fn literal(graph: &mut ir::Graph, dims: Option<Dims>) -> Result<ValueId> {
    let size = |dim: &Dim| dim.known().map_or(-1, |size| size as i64);
    graph.literal(&match dims {
        Some(dims) => Tensor::vector(DType::I64, &Vec::from_iter(dims.iter().map(size)))?,
        None => Tensor::scalar(DType::I64, -1i64)?,
    })
}

fn shape(graph: &mut ir::Graph, node: &Node) -> Result<ValueId> {
    literal(graph, node.call(&[]).shape("element_shape"))
}

impl ArrayOp {
    pub(super) fn shapes(self) -> Vec<Option<Dims>> {
        match self {
            Self::New => vec![None, Some(Dims::new())],
            Self::Read | Self::Gather | Self::Concat => Vec::new(),
            _ => vec![Some(Dims::new())],
        }
    }

    pub(super) fn emit(
        self,
        source: &Graph,
        node: &Node,
        graph: &mut ir::Graph,
        inputs: &[ValueId],
    ) -> Result<Vec<ValueId>> {
        if let Self::New = self {
            let (handle, element) = (graph.cell(&node.name)?, shape(graph, node)?);
            let list = graph.add(Action::List(ListOp::Reserve), &[element, inputs[0]], 1)[0];
            graph.add(Action::Cell(CellOp::Write), &[handle, list], 0);
            return Ok(vec![
                handle,
                graph.literal(&Tensor::scalar(DType::F32, 0.0)?)?,
            ]);
        }
        let is_array = |maker: &&Node| matches!(maker.flow(), Some(Flow::Array(Self::New)));
        let maker = source.maker_of(node.inputs[0]).filter(is_array);
        let maker =
            maker.ok_or_else(|| invalid!("wanted the handle of one TensorArray, got another"))?;
        let settings = maker.call(&[]);
        let may_grow = settings.flag("dynamic_size");
        let dtype = || node.outputs[0].of_type.dtype();
        let list = graph.add(Action::Cell(CellOp::Read(None)), &inputs[..1], 1)[0];
        let (op, operands) = match self {
            Self::New | Self::Size => (ListOp::Length, vec![list]),
            Self::Read => (
                ListOp::Get(dtype()?),
                vec![list, inputs[1], shape(graph, maker)?],
            ),
            Self::Gather => (
                ListOp::Gather(dtype()?),
                vec![list, inputs[1], shape(graph, node)?],
            ),
            Self::Concat => {
                let mut item = node.call(&[]).shape("element_shape_except0");
                item.iter_mut()
                    .for_each(|dims| dims.insert(0, Dim::UNKNOWN));
                (ListOp::Concat(dtype()?), vec![list, literal(graph, item)?])
            }
            Self::Write => (ListOp::Set { may_grow }, vec![list, inputs[1], inputs[2]]),
            Self::Scatter => (
                ListOp::Scatter { may_grow },
                vec![list, inputs[1], inputs[2]],
            ),
            Self::Split => {
                let (axis, keeps_axis) = (0, true);
                (ListOp::Split { axis, keeps_axis }, inputs[1..3].to_vec())
            }
        };
        let results = graph.add(Action::List(op), &operands, node.outputs.len());
        if !matches!(self, Self::Write | Self::Scatter | Self::Split) {
            return Ok(results);
        }
        graph.add(Action::Cell(CellOp::Write), &[inputs[0], results[0]], 0);
        Ok(vec![inputs[3]])
    }
}
