//! Records the primitives that a body calls, as nodes.
//!
//! Gradients walk such nodes backwards, and a [`Recording`] keeps them to be run again.

use super::context::{DRY, Switched, TRACING};
use super::{Args, Op, OwnedArgs, Results};
use crate::tensor::Tensor;
use jarosite_base::memory::Reservation;
use jarosite_base::{Result, ensure, symbol};
use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};

/// One call of a primitive.
#[derive(Clone)]
pub struct Node {
    pub op: &'static Op,
    pub args: OwnedArgs,
    pub outputs: Vec<Tensor>,
}

thread_local! {
    static TAPE: RefCell<Vec<Node>> = const { RefCell::new(Vec::new()) };
    static ROOM: RefCell<Reservation> = RefCell::default();
    /// Ids are never used twice, so one that outlives its tape means nothing to the next.
    static LAST_ID: Cell<u64> = const { Cell::new(0) };
}

fn name_afresh(tensor: &mut Tensor) {
    tensor.id = LAST_ID.get() + 1;
    LAST_ID.set(tensor.id);
}

/// The arguments of a node in the making, and whether its caller had guessed at a size. While it
/// lives, what the primitive calls is not recorded.
pub(crate) type OpenNode = Option<Box<(OwnedArgs, bool, Switched)>>;

#[inline]
pub(crate) fn begin_node(write: impl FnOnce(&mut OwnedArgs)) -> OpenNode {
    TRACING.get().then(|| {
        let mut args = OwnedArgs::default();
        write(&mut args);
        let had_guessed = symbol::replace_guessed(false);
        Box::new((args, had_guessed, Switched::to(false, &TRACING)))
    })
}

#[inline]
pub(crate) fn end_node<R: Results>(
    op: &'static Op,
    open: OpenNode,
    mut result: Result<R>,
) -> Result<R> {
    if let Some(open) = open {
        let Ok(outputs) = &mut result else {
            symbol::note_guess();
            return result;
        };
        // A primitive decides again in each run, so its own guesses do not count.
        symbol::replace_guessed(open.1);
        push(op, open.0, outputs.as_mut_list())?;
    }
    result
}

fn push(op: &'static Op, args: OwnedArgs, outputs: &mut [Tensor]) -> Result<()> {
    // Twice the node, for the copies and the tables that its readers make.
    let tensors = args.inputs.len() + outputs.len();
    let bytes = 2 * (size_of::<Node>() + tensors * size_of::<Tensor>());
    ROOM.with_borrow_mut(|room| room.grow(bytes))?;
    outputs.iter_mut().for_each(name_afresh);
    outputs.iter_mut().for_each(Tensor::name_unknown_sizes);
    TAPE.with_borrow_mut(|tape| {
        tape.push(Node {
            op,
            args,
            outputs: outputs.to_vec(),
        })
    });
    Ok(())
}

/// Runs `body` and returns the nodes that it made. A trace around this one gets them too.
pub(crate) fn trace<R>(body: impl FnOnce() -> Result<R>) -> Result<(R, Vec<Node>)> {
    /// Empties the tape when the outermost trace ends, also by a panic.
    struct Outermost;

    impl Drop for Outermost {
        fn drop(&mut self) {
            TAPE.take();
            ROOM.take();
        }
    }

    let is_nested = TRACING.get();
    let start = TAPE.with_borrow(Vec::len);
    let _outermost = (!is_nested && start == 0).then(|| Outermost);
    let _tracing = Switched::to(true, &TRACING);
    let result = body();
    let nodes = TAPE.with_borrow_mut(|tape| {
        if is_nested {
            tape[start..].to_vec()
        } else {
            tape.split_off(start)
        }
    });
    Ok((result?, nodes))
}

/// A gradient for each input of a node; `None`, or a short list, where none flows.
///
/// One may have the shape that its input was broadcast to, and any float type.
pub type Gradients = Vec<Option<Tensor>>;

/// What a gradient rule is given.
pub struct Backward<'a> {
    pub(crate) node: &'a Node,
    pub(crate) gradients: &'a [Tensor],
    pub(crate) wanted: &'a [bool],
}

impl Backward<'_> {
    pub fn args(&self) -> Args<'_> {
        self.node.args.borrowed()
    }

    pub fn output(&self, position: usize) -> &Tensor {
        &self.node.outputs[position]
    }

    /// The gradient that reached an output, in its shape: zeros if none did.
    pub fn gradient(&self, position: usize) -> &Tensor {
        &self.gradients[position]
    }

    /// Whether anything depends on this input's gradient.
    pub fn wants(&self, input: usize) -> bool {
        self.wanted.get(input) == Some(&true)
    }
}

/// A body as a list of primitives, made without running a kernel.
pub struct Recording {
    inputs: Vec<Tensor>,
    nodes: Vec<Node>,
    outputs: Vec<Tensor>,
}

impl Recording {
    /// Records `body` for inputs like these. Values and sizes that it reads become constants, and
    /// nodes that no output depends on are dropped.
    pub fn new(
        inputs: &[Tensor],
        body: impl FnOnce(&[Tensor]) -> Result<Vec<Tensor>>,
    ) -> Result<Self> {
        let mut inputs = inputs.to_vec();
        inputs.iter_mut().for_each(name_afresh);
        let _dry = Switched::to(true, &DRY);
        let (outputs, mut nodes) = trace(|| body(&inputs))?;
        let mut needed: HashSet<u64> = outputs.iter().map(|output| output.id).collect();
        nodes.reverse();
        nodes.retain(|node| {
            let is_needed = node
                .outputs
                .iter()
                .any(|output| needed.contains(&output.id));
            if is_needed {
                needed.extend(node.args.inputs.iter().map(|input| input.id));
            }
            is_needed
        });
        nodes.reverse();
        Ok(Self {
            inputs,
            nodes,
            outputs,
        })
    }

    pub fn inputs(&self) -> &[Tensor] {
        &self.inputs
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn outputs(&self) -> &[Tensor] {
        &self.outputs
    }

    /// Whether every size in it is known.
    pub fn is_sized(&self) -> bool {
        self.nodes
            .iter()
            .flat_map(|node| &node.outputs)
            .all(|output| output.sizes().is_ok())
    }

    /// Runs the nodes on other inputs.
    pub fn replay(&self, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
        let wanted = self.inputs.len();
        ensure!(
            inputs.len() == wanted,
            "wanted {wanted} inputs, got {}",
            inputs.len()
        );
        let mut values = HashMap::new();
        for (recorded, input) in self.inputs.iter().zip(inputs) {
            input.expect_dims("an input", recorded.dims())?;
            values.insert(recorded.id, input.clone());
        }
        let look_up = |tensors: &[Tensor], values: &HashMap<u64, Tensor>| -> Vec<Tensor> {
            tensors
                .iter()
                .map(|tensor| values.get(&tensor.id).unwrap_or(tensor).clone())
                .collect()
        };
        for node in &self.nodes {
            let inputs = &look_up(&node.args.inputs, &values);
            let outputs = (node.op.body)(Args {
                inputs,
                ..node.args.borrowed()
            })?;
            values.extend(node.outputs.iter().map(|output| output.id).zip(outputs));
        }
        Ok(look_up(&self.outputs, &values))
    }
}
