//! The ops that the interpreter runs itself: those that steer, that keep state, or that pass lists.

use super::attribute::Type;
use super::call::Call;
use super::catalog::Compute;
use super::node::{Forecast, Node};
use crate::dim::{Dim, Dims};
use crate::dtype::DType;
use crate::error::{Error, Result, bail, ensure, invalid};
use crate::layout::MAX_RANK;
use crate::memory::{Reservation, list_of};
use crate::ops::shape::{stacked, zeros};
use crate::tensor::Tensor;
use std::collections::BTreeMap;
use std::rc::Rc;

/// A longer list is refused before it is made.
const LONGEST_LIST: usize = 1 << 24;

#[derive(Clone, Copy)]
pub enum Flow {
    Placeholder,
    /// Gives its inputs, whatever they are.
    Pass,
    Switch,
    Merge,
    Enter,
    Exit,
    NextIteration,
    Variable,
    IsInitialized,
    Read,
    Assign,
    /// The leading inputs are variables, and the function gives their new values.
    Update(Compute),
    List(ListOp),
}

#[derive(Clone, Copy)]
pub enum ListOp {
    Reserve,
    Empty,
    FromTensor,
    Get,
    Set,
    Push,
    Pop,
    Length,
    Stack,
}

#[derive(Clone)]
pub enum Value {
    /// On a branch that was not taken, or not computed.
    Dead,
    /// What a control edge carries.
    Ran,
    Tensor(Tensor),
    List(List),
    /// By its key in [`Variables`].
    Variable(Rc<str>),
}

#[derive(Clone)]
pub struct List {
    /// One that was never set reads as zeros.
    items: Rc<Vec<Option<Rc<Tensor>>>>,
    element: Option<Dims>,
    _room: Rc<Reservation>,
}

/// The variables of one run that have values.
#[derive(Default)]
pub struct Variables {
    pub values: BTreeMap<String, Tensor>,
    pub written: std::collections::BTreeSet<String>,
}

impl Variables {
    pub fn read(&self, key: &str) -> Result<Tensor> {
        let unset = || {
            Error::State(format!(
                "the variable `{key}` is read before it is given a value"
            ))
        };
        self.values.get(key).cloned().ok_or_else(unset)
    }

    fn write(&mut self, key: &str, value: Tensor) {
        self.values.insert(key.into(), value);
        self.written.insert(key.into());
    }
}

impl Value {
    pub fn tensor(&self) -> Result<&Tensor> {
        match self {
            Self::Tensor(tensor) => Ok(tensor),
            _ => bail!("wanted a tensor, got a list or a handle"),
        }
    }

    fn key(&self) -> Result<&str> {
        match self {
            Self::Variable(key) => Ok(key),
            _ => bail!("wanted a variable, got a value"),
        }
    }

    fn list(&self) -> Result<&List> {
        match self {
            Self::List(list) => Ok(list),
            _ => bail!("wanted a list of tensors, got something else"),
        }
    }
}

impl Node {
    /// Nodes with one `shared_name` are one variable.
    pub(super) fn variable_key(&self) -> String {
        let shared = self.call(&[]).text("shared_name");
        if shared.is_empty() {
            self.name.clone()
        } else {
            shared.into_owned()
        }
    }
}

fn check_fit(value: &[Dim], declared: Option<&[Dim]>) -> Result<()> {
    let fits = declared.is_none_or(|declared| Dim::all_agree(value, declared));
    ensure!(
        fits,
        "wanted a value of shape {:?}, got {value:?}",
        declared.unwrap_or_default()
    );
    Ok(())
}

impl Flow {
    pub(super) fn writes_variables(self) -> bool {
        matches!(self, Self::Assign | Self::Update(_))
    }

    fn validates_shape(node: &Node) -> bool {
        node.attributes.contains_key("validate_shape") && node.call(&[]).flag("validate_shape")
    }

    /// Fills in what is known of the node's outputs.
    pub(super) fn forecast(self, node: &mut Node, inputs: &[&Forecast]) -> Result<()> {
        let first = || inputs.first().and_then(|input| input.dims.clone());
        let scalar = || Some(Dims::new());
        let shapes = match self {
            Self::Pass if !node.attributes.contains_key("shape") => {
                node.outputs = inputs.iter().map(|&input| input.clone()).collect();
                return Ok(());
            }
            Self::Placeholder | Self::Variable | Self::Pass => vec![node.call(&[]).shape("shape")],
            Self::Switch => {
                inputs[1]
                    .dims
                    .as_ref()
                    .map_or(Ok(()), |dims| check_fit(dims, Some(&[])))?;
                vec![first(), first()]
            }
            Self::Merge => vec![
                first().filter(|dims| inputs.iter().all(|input| input.dims.as_ref() == Some(dims))),
                scalar(),
            ],
            Self::Assign if !Self::validates_shape(node) => vec![inputs[1].dims.clone()],
            Self::Assign => {
                inputs[1]
                    .dims
                    .as_ref()
                    .map_or(Ok(()), |dims| check_fit(dims, first().as_deref()))?;
                vec![first().or(inputs[1].dims.clone())]
            }
            Self::Enter | Self::Exit | Self::NextIteration | Self::Read | Self::Update(_) => {
                vec![first()]
            }
            Self::IsInitialized | Self::List(ListOp::Length) => vec![scalar()],
            Self::List(_) => Vec::new(),
        };
        node.outputs
            .iter_mut()
            .zip(shapes)
            .for_each(|(output, dims)| output.dims = dims);
        Ok(())
    }

    /// Only a `Merge` is given dead inputs.
    pub(super) fn run(
        self,
        node: &Node,
        mut inputs: Vec<Value>,
        variables: &mut Variables,
    ) -> Result<Vec<Value>> {
        let truth = |holds: bool| Tensor::scalar(DType::Bool, u8::from(holds)).map(Value::Tensor);
        Ok(match self {
            Self::Placeholder => bail!("it needs a value to be fed, and got none"),
            Self::Pass | Self::Enter | Self::Exit | Self::NextIteration => inputs,
            Self::Switch => {
                let is_taken = inputs[1].tensor()?.item::<u8>("the predicate")? != 0;
                inputs[1] = Value::Dead;
                inputs.swap(0, is_taken.into());
                inputs
            }
            Self::Merge => match inputs
                .iter()
                .position(|input| !matches!(input, Value::Dead))
            {
                Some(live) => vec![
                    inputs.swap_remove(live),
                    Value::Tensor(Tensor::scalar(DType::I32, live as i64)?),
                ],
                None => Vec::new(),
            },
            Self::Variable => vec![Value::Variable(node.variable_key().into())],
            Self::IsInitialized => vec![truth(variables.values.contains_key(inputs[0].key()?))?],
            Self::Read => {
                let (value, wanted) = (variables.read(inputs[0].key()?)?, node.outputs[0].of_type);
                ensure!(
                    Type::of(value.dtype()) == wanted,
                    "wanted a variable of {wanted:?}, got {value:?}"
                );
                vec![Value::Tensor(value)]
            }
            Self::Assign => {
                let (key, value) = (inputs[0].key()?, inputs[1].tensor()?);
                if Self::validates_shape(node) {
                    let declared = node
                        .outputs
                        .first()
                        .and_then(|output| output.dims.as_deref());
                    check_fit(
                        value.dims(),
                        variables.values.get(key).map(Tensor::dims).or(declared),
                    )?;
                }
                variables.write(key, value.clone());
                inputs
            }
            Self::Update(update) => {
                let read = |input: &Value| {
                    input
                        .key()
                        .map_or_else(|_| input.tensor().cloned(), |key| variables.read(key))
                };
                let tensors = inputs.iter().map(read).collect::<Result<Vec<_>>>()?;
                for ((input, old), new) in inputs
                    .iter()
                    .zip(&tensors)
                    .zip(update(node.call(&tensors))?)
                {
                    new.expect_dims("an update", old.dims())?;
                    variables.write(input.key()?, new.to(old.dtype())?);
                }
                inputs
            }
            Self::List(op) => op.run(node.call(&[]), &inputs)?,
        })
    }
}

/// A shape as a tensor gives it: a scalar for an unknown rank, and -1 for an unknown size.
fn element_shape(shape: &Value) -> Result<Option<Dims>> {
    let shape = shape.tensor()?;
    let dim = |&size: &i64| Dim::checked(size).unwrap_or(Dim::UNKNOWN);
    Ok(if shape.rank() == 0 {
        None
    } else {
        Some(
            shape
                .few_integers(MAX_RANK, "sizes")?
                .iter()
                .map(dim)
                .collect(),
        )
    })
}

impl List {
    /// A list of `len` items. Lists share their items, but each counts those that are set as its own.
    fn value(
        len: usize,
        element: Option<Dims>,
        mut item: impl FnMut(usize) -> Result<Option<Rc<Tensor>>>,
    ) -> Result<Value> {
        ensure!(
            len <= LONGEST_LIST,
            "wanted 0 to {LONGEST_LIST} items, got {}",
            len as i64
        );
        let mut room = Reservation::new(len, size_of::<Option<Rc<Tensor>>>())?;
        let items = list_of(len, |position| {
            let item = item(position)?;
            room.grow(item.as_deref().map_or(0, size_of_val))?;
            Ok(item)
        })?;
        Ok(Value::List(Self {
            items: Rc::new(items),
            element,
            _room: Rc::new(room),
        }))
    }

    fn position(&self, index: &Value) -> Result<usize> {
        let (index, len) = (index.tensor()?.item::<i64>("the index")?, self.items.len());
        ensure!(
            (index as usize) < len,
            "wanted an index into a list of {len}, got {index}"
        );
        Ok(index as usize)
    }

    /// What stands for an item that was never set.
    fn blank(&self, call: Call, hint: &Value) -> Result<Tensor> {
        let set = self
            .items
            .iter()
            .flatten()
            .next()
            .map(|item| Dims::from(item.dims()));
        let mut shapes = [set, self.element.clone(), element_shape(hint)?]
            .into_iter()
            .flatten();
        let dims = shapes.find(|dims| Dim::sizes(dims).is_ok());
        zeros(
            call.dtype("element_dtype")?,
            dims.ok_or_else(|| {
                invalid!("wanted the shape of an item that was never set, got none")
            })?,
        )
    }

    fn item(&self, position: usize, call: Call, hint: &Value) -> Result<Tensor> {
        let item = self.items[position]
            .as_deref()
            .map_or_else(|| self.blank(call, hint), |item| Ok(item.clone()))?;
        let wanted = call.dtype("element_dtype")?;
        ensure!(
            item.dtype() == wanted,
            "wanted a list of {wanted}, got one of {}",
            item.dtype()
        );
        Ok(item)
    }

    fn with(&self, position: usize, item: &Value) -> Result<Value> {
        ensure!(
            position < LONGEST_LIST,
            "wanted a list of at most {LONGEST_LIST} items, got index {position}"
        );
        check_fit(item.tensor()?.dims(), self.element.as_deref())?;
        let (item, len) = (
            Rc::new(item.tensor()?.clone()),
            self.items.len().max(position + 1),
        );
        Self::value(len, self.element.clone(), |own| {
            Ok(match own == position {
                true => Some(item.clone()),
                false => self.items.get(own).cloned().flatten(),
            })
        })
    }
}

impl ListOp {
    fn run(self, call: Call, inputs: &[Value]) -> Result<Vec<Value>> {
        let list = || inputs[0].list();
        Ok(vec![match self {
            Self::Empty => List::value(0, element_shape(&inputs[0])?, |_| Ok(None))?,
            Self::Reserve => {
                let count = inputs[1].tensor()?.item::<i64>("the number of items")?;
                List::value(count as usize, element_shape(&inputs[0])?, |_| Ok(None))?
            }
            Self::FromTensor => {
                let all = inputs[0].tensor()?;
                let row = |row| Ok(Some(Rc::new(all.at(0, row)?)));
                List::value(all.dim(0)?.get()?, element_shape(&inputs[1])?, row)?
            }
            Self::Get => {
                Value::Tensor(list()?.item(list()?.position(&inputs[1])?, call, &inputs[2])?)
            }
            Self::Set if call.flag("resize_if_index_out_of_bounds") => list()?.with(
                inputs[1].tensor()?.item::<i64>("the index")? as usize,
                &inputs[2],
            )?,
            Self::Set => list()?.with(list()?.position(&inputs[1])?, &inputs[2])?,
            Self::Push => list()?.with(list()?.items.len(), &inputs[1])?,
            Self::Length => Value::Tensor(Tensor::scalar(DType::I32, list()?.items.len() as i64)?),
            Self::Pop => {
                let list = list()?;
                let last = list
                    .items
                    .len()
                    .checked_sub(1)
                    .ok_or_else(|| invalid!("wanted an item to take, got an empty list"))?;
                let rest =
                    List::value(
                        last,
                        list.element.clone(),
                        |own| Ok(list.items[own].clone()),
                    )?;
                return Ok(vec![
                    rest,
                    Value::Tensor(list.item(last, call, &inputs[1])?),
                ]);
            }
            Self::Stack if list()?.items.is_empty() => Value::Tensor(
                list()?
                    .blank(call, &inputs[1])?
                    .expanded(0)?
                    .narrowed(0, 0, 0)?,
            ),
            Self::Stack => {
                let (list, hint) = (list()?, &inputs[1]);
                // The items, their views with a new axis, and the blanks among them.
                let _room = Reservation::new(list.items.len(), 3 * size_of::<Tensor>())?;
                let items = list_of(list.items.len(), |position| list.item(position, call, hint))?;
                Value::Tensor(stacked(&items, 0)?)
            }
        }])
    }
}
