//! Lists of tensors, which never change: an op that would change one gives another.

use super::call::Call;
use super::flow::{Value, check_fit};
use jarosite_base::layout::MAX_RANK;
use jarosite_base::memory::{Reservation, list_of};
use jarosite_base::{DType, Dim, Dims, Result, ensure, invalid};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::shape::{stacked, zeros};
use std::rc::Rc;

/// A longer list is refused before it is made.
const LONGEST_LIST: usize = 1 << 24;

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
pub struct List {
    /// One that was never set reads as zeros.
    items: Rc<Vec<Option<Rc<Tensor>>>>,
    element: Option<Dims>,
    _room: Rc<Reservation>,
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

    fn stacked(&self, call: Call, hint: &Value) -> Result<Tensor> {
        // The items, and their views with a new axis.
        let _room = Reservation::new(self.items.len(), 3 * size_of::<Tensor>())?;
        // Finding a blank's shape searches the list, so one blank serves for all.
        let unset = self.items.iter().position(Option::is_none);
        let blank = unset
            .map(|position| self.item(position, call, hint))
            .transpose()?;
        let items = list_of(self.items.len(), |position| {
            match (&self.items[position], &blank) {
                (None, Some(blank)) => Ok(blank.clone()),
                _ => self.item(position, call, hint),
            }
        })?;
        stacked(&items, 0)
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
    pub(super) fn run(self, call: Call, inputs: &[Value]) -> Result<Vec<Value>> {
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
            Self::Stack => Value::Tensor(list()?.stacked(call, &inputs[1])?),
        }])
    }
}
