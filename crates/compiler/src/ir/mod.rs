//! The form of every graph: nodes in the order that they run in, each value made by one of them.
//!
//! Control flow leaves the list flat. A node has a *guard*, a token, and is skipped if that is dead.
//! A loop is the nodes between a [`Action::LoopStart`] and its [`Action::LoopEnd`].

mod listing;
mod uses;

pub(crate) use uses::Uses;

use crate::actions::Action;
use crate::key::Key;
use jarosite_base::symbol::{self, Operator};
use jarosite_base::{DType, Dims, Error, Result};
use jarosite_kernels::Array;
use jarosite_ops::Tensor;
use std::collections::HashMap;
use std::sync::Arc;

pub type ValueId = usize;

/// The token that is always alive.
pub const ALWAYS: ValueId = 0;
/// The value that is always dead.
pub const NEVER: ValueId = 1;

/// A constant up to this size may be a shape or a setting. It is copied, and known by its values.
pub(crate) const LARGEST_SETTING: usize = 64;

#[derive(Clone, Default)]
pub(crate) struct Value {
    /// A constant, or a type and a symbolic shape. `None` if not even the rank is known.
    pub fact: Option<Tensor>,
    /// For a constant.
    pub key: Key,
    /// Whether the fact is no more than expected, so that each run has to check it.
    pub is_guess: bool,
}

#[derive(Clone)]
pub(crate) struct Node {
    pub action: Action,
    pub inputs: Vec<ValueId>,
    pub outputs: Vec<ValueId>,
    pub place: Place,
}

#[derive(Clone, Copy, Default)]
pub struct Place {
    pub guard: ValueId,
    /// The front end's number for the op that the node is a part of.
    pub origin: usize,
}

/// Which sizes of an input to expect to vary. One that does after all costs one more compilation.
#[derive(Clone)]
pub enum Varying {
    /// Those that are unknown here.
    Declared(Dims),
    AllButLast,
    None,
}

/// A value, and the token that says whether a run has it.
#[derive(Clone, Copy)]
pub struct Guarded {
    pub guard: ValueId,
    pub value: ValueId,
}

#[derive(Clone)]
pub struct Graph {
    pub(crate) values: Vec<Value>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) inputs: Vec<(ValueId, Varying)>,
    pub outputs: Vec<Guarded>,
    /// Where [`Graph::add`] puts nodes.
    pub place: Place,
    /// The name of each cell.
    pub(crate) cells: Arc<Vec<String>>,
    /// What to call each origin, in errors and listings.
    labels: Arc<HashMap<usize, String>>,
    /// For the word of each free symbol, a value and the axis of it that has this size.
    pub(crate) homes: HashMap<i64, (ValueId, usize)>,
}

impl Default for Graph {
    fn default() -> Self {
        Self {
            values: vec![Value::default(); 2],
            nodes: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            place: Place::default(),
            cells: Arc::default(),
            labels: Arc::default(),
            homes: HashMap::new(),
        }
    }
}

impl Graph {
    pub(crate) fn new_value(&mut self) -> ValueId {
        self.values.push(Value::default());
        self.values.len() - 1
    }

    /// Adds the next of the inputs that a run is given.
    pub fn input(&mut self, varying: Varying) -> ValueId {
        let value = self.new_value();
        self.inputs.push((value, varying));
        value
    }

    /// Adds numbers that never change. No other constant among the graphs that share a store has
    /// this `identity`.
    pub fn constant(&mut self, array: &Array, identity: usize) -> Result<ValueId> {
        self.keyed_constant(array, Key::of(("constant", identity)))
    }

    /// Adds a constant that is known by its values, which are all read for that.
    pub fn literal(&mut self, tensor: &Tensor) -> Result<ValueId> {
        let array = tensor.array()?;
        self.keyed_constant(array, Key::of_values(array)?)
    }

    pub(crate) fn keyed_constant(&mut self, array: &Array, key: Key) -> Result<ValueId> {
        let value = self.new_value();
        self.make_constant(value, array, key)?;
        Ok(value)
    }

    pub(crate) fn make_constant(&mut self, value: ValueId, array: &Array, key: Key) -> Result<()> {
        let (array, key) = match array.len() <= LARGEST_SETTING {
            true => (array.duplicated(array.dtype())?, Key::of_values(array)?),
            false => (array.clone(), key),
        };
        self.values[value] = Value {
            fact: Some(array.into()),
            key,
            is_guess: false,
        };
        Ok(())
    }

    /// Adds a cell, and returns its handle.
    pub fn cell(&mut self, name: &str) -> Result<ValueId> {
        Arc::make_mut(&mut self.cells).push(name.into());
        self.literal(&Tensor::scalar(DType::I64, self.cells.len() as i64 - 1)?)
    }

    /// Adds a node with so many outputs, and returns them.
    pub fn add(&mut self, action: Action, inputs: &[ValueId], outputs: usize) -> Vec<ValueId> {
        let outputs: Vec<_> = (0..outputs).map(|_| self.new_value()).collect();
        self.nodes.push(Node {
            action,
            inputs: inputs.to_vec(),
            outputs: outputs.clone(),
            place: self.place,
        });
        outputs
    }

    pub fn label(&mut self, origin: usize, label: String) {
        Arc::make_mut(&mut self.labels).insert(origin, label);
    }

    /// Says in an error where it was met.
    pub fn blame(&self, origin: usize, error: Error) -> Error {
        match self.labels.get(&origin) {
            Some(label) => error.within(label),
            None => error,
        }
    }

    pub(crate) fn fact(&self, value: ValueId) -> Option<&Tensor> {
        self.values[value].fact.as_ref()
    }

    pub(crate) fn constant_of(&self, value: ValueId) -> Option<&Tensor> {
        self.fact(value).filter(|fact| fact.array().is_ok())
    }

    /// The element of a constant that has one.
    pub(crate) fn number(&self, value: ValueId) -> Option<f64> {
        self.constant_of(value)?.item("a number").ok()
    }

    /// Gives a value its fact, with a new symbol for each size that is unknown there.
    pub(crate) fn describe(&mut self, value: ValueId, mut fact: Tensor) {
        fact.name_unknown_sizes();
        self.house_symbols(value, &fact);
        self.values[value].fact = Some(fact);
    }

    /// Makes a value the home of the free symbols in its shape that have none.
    pub(crate) fn house_symbols(&mut self, value: ValueId, fact: &Tensor) {
        for (axis, &dim) in fact.dims().iter().enumerate() {
            if symbol::term(dim).is_some_and(|term| term.operator == Operator::Free) {
                self.homes.entry(dim.word()).or_insert((value, axis));
            }
        }
    }

    /// The cell that a handle names, if it is the same in every run.
    pub(crate) fn cell_of(&self, handle: ValueId) -> Option<usize> {
        let cell = self.number(handle)? as usize;
        (cell < self.cells.len()).then_some(cell)
    }

    /// Makes all that reads a value read `replacement(value)`.
    pub(crate) fn redirect(&mut self, replacement: impl Fn(ValueId) -> ValueId) {
        let nodes = self.nodes.iter_mut();
        let read = nodes.flat_map(|node| node.inputs.iter_mut().chain([&mut node.place.guard]));
        let outputs = self.outputs.iter_mut();
        let given = outputs.flat_map(|output| [&mut output.guard, &mut output.value]);
        let homes = self.homes.values_mut().map(|(value, _)| value);
        for value in read.chain(given).chain(homes) {
            *value = replacement(*value);
        }
    }
}
