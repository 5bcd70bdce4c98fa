//! The ops that the interpreter runs itself: those that steer, that keep state, or that pass lists.

use super::attribute::Type;
use super::catalog::Compute;
use super::list::{List, ListOp};
use super::node::{Forecast, Node};
use jarosite_base::{DType, Dim, Dims, Error, Result, bail, ensure};
use jarosite_ops::Tensor;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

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

/// The variables of one run that have values.
#[derive(Default)]
pub struct Variables {
    pub values: BTreeMap<String, Tensor>,
    pub written: BTreeSet<String>,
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

    pub(super) fn list(&self) -> Result<&List> {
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

pub(super) fn check_fit(value: &[Dim], declared: Option<&[Dim]>) -> Result<()> {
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
