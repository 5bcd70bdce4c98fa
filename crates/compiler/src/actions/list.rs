//! Lists of tensors, which never change: an op that would change one gives another, which shares
//! all but a few nodes of a tree with it.

use super::cell::check_fit;
use super::datum::Datum;
use jarosite_base::layout::MAX_RANK;
use jarosite_base::memory::{Reservation, list_of};
use jarosite_base::{DType, Dim, Dims, Result, ensure, invalid};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::index::take::checked_indices;
use jarosite_ops::catalog::shape::slice::{parts, split_v};
use jarosite_ops::catalog::shape::{Setting, joined, stacked, zeros};
use rpds::RedBlackTreeMap;
use std::cell::RefCell;
use std::fmt;
use std::ops::Range;
use std::rc::Rc;

/// A longer list is refused before it is made.
const LONGEST_LIST: usize = 1 << 24;
/// An item, and its node in the tree.
const ITEM_BYTES: usize = size_of::<Tensor>() + 96;

/// A *shape* among the inputs is a scalar for an unknown rank, or sizes with -1 for unknown ones.
/// It serves to check items, and for the zeros that an item reads as if it was never set.
#[derive(Clone, Copy)]
pub enum ListOp {
    /// Takes a shape and a length.
    Reserve,
    /// Takes a shape.
    Empty,
    /// Takes a tensor, whose rows become the items, and a shape.
    FromTensor,
    /// Takes a list, an index and a shape.
    Get(DType),
    /// Takes a list, an index and an item.
    Set {
        may_grow: bool,
    },
    /// Takes a list and an item.
    Push,
    /// Takes a list and a shape, and gives the rest and the last item.
    Pop(DType),
    Length,
    /// Takes a list and a shape.
    Stack(DType),
    /// Takes a list, an index and an item, and grows the list to hold it. Index -1 appends.
    Put,
    /// Takes a list and a tensor, whose rows become the first items.
    PutRows,
    /// Takes a list and the index of an item that is set, of any type.
    Item,
    /// As `Item`, where a tensor in place of the list stands for every item.
    ItemOrSelf,
    /// Takes a list, an index and an item, and moves up the items from that index on.
    Insert,
    /// Takes a list and an index, and moves down the items after it.
    Erase,
    /// Takes a list and a shape. As `Stack`, for items of any type: this one serves if there is none.
    Pile(DType),
    /// Takes a list, and joins its items along an axis of theirs or a new one.
    Join {
        axis: i64,
        is_new: bool,
    },
    /// Takes a tensor, and perhaps one size for all parts or one for each.
    Split {
        axis: i64,
        keeps_axis: bool,
    },
    /// Takes a list, indices and a shape, and stacks those items.
    Gather(DType),
    /// Takes a list, indices, and a tensor with a row for each.
    Scatter {
        may_grow: bool,
    },
    /// Takes a list and a shape. Gives its items joined along axis 0, and their sizes there.
    Concat(DType),
    /// Takes a list, and stacks those items that are set, or else joins them along axis 0.
    Collect {
        stacks: bool,
    },
}

#[derive(Clone)]
pub struct List {
    len: usize,
    /// Those that are set.
    items: RedBlackTreeMap<usize, Tensor>,
    element: Option<Dims>,
    /// For the largest of the lists that were made from one.
    room: Rc<RefCell<Reservation>>,
}

fn element_shape(shape: &Datum) -> Result<Option<Dims>> {
    let shape = shape.tensor()?;
    let dim = |&size: &i64| Dim::checked(size).unwrap_or(Dim::UNKNOWN);
    if shape.rank() == 0 {
        return Ok(None);
    }
    let sizes = shape.few_integers(MAX_RANK, "sizes")?;
    Ok(Some(sizes.iter().map(dim).collect()))
}

fn parts_of(
    x: &Tensor,
    sizes: Option<&Tensor>,
    axis: i64,
    keeps_axis: bool,
) -> Result<Vec<Tensor>> {
    let size = x.dim(axis)?.get()?;
    let each = match sizes {
        Some(sizes) if sizes.rank() > 0 => return split_v(x, sizes, Setting(axis)),
        Some(each) => Dim::checked(each.item("the size of a part")?)?.get()?,
        None if keeps_axis => 1,
        None => return parts(size, |position| x.at(axis, position)),
    };
    ensure!(each > 0, "wanted parts of size 1 or more, got 0");
    parts(size.div_ceil(each), |part| {
        x.narrowed(axis, part * each, each.min(size - part * each))
    })
}

impl List {
    fn unset(len: usize, element: &Datum) -> Result<Self> {
        ensure!(
            len <= LONGEST_LIST,
            "wanted 0 to {LONGEST_LIST} items, got {}",
            len as i64
        );
        Ok(Self {
            len,
            items: RedBlackTreeMap::new(),
            element: element_shape(element)?,
            room: Rc::default(),
        })
    }

    fn of_rows(all: &Tensor, element: &Datum) -> Result<Self> {
        let mut list = Self::unset(all.dim(0)?.get()?, element)?;
        list.make_room(list.len)?;
        for row in 0..list.len {
            list.items.insert_mut(row, all.at(0, row)?);
        }
        Ok(list)
    }

    fn of(items: Vec<Tensor>) -> Result<Self> {
        let mut list = Self::unset(items.len(), &Datum::Tensor(zeros(DType::I32, [])?))?;
        list.make_room(list.len)?;
        list.items = items.into_iter().enumerate().collect();
        Ok(list)
    }

    /// For a list whose items are all set.
    fn spliced(&self, removed: Range<usize>, added: Option<&Tensor>) -> Result<Self> {
        let mut items = list_of(self.len, |position| self.set_item(position))?;
        let (index, len) = (removed.start as i64, self.len);
        ensure!(
            removed.end <= len,
            "wanted an index into a list of {len}, got {index}"
        );
        items.splice(removed, added.cloned());
        Self::of(items)
    }

    fn make_room(&self, items: usize) -> Result<()> {
        let mut room = self.room.borrow_mut();
        let missing = (items * ITEM_BYTES).saturating_sub(room.bytes());
        room.grow(missing)
    }

    fn position(&self, index: &Datum) -> Result<usize> {
        let (index, len) = (index.tensor()?.item::<i64>("the index")?, self.len);
        ensure!(
            (index as usize) < len,
            "wanted an index into a list of {len}, got {index}"
        );
        Ok(index as usize)
    }

    /// What stands for an item that was never set.
    fn blank(&self, dtype: DType, hint: &Datum) -> Result<Tensor> {
        let set = self.items.first().map(|(_, item)| Dims::from(item.dims()));
        let shapes = [set, self.element.clone(), element_shape(hint)?];
        let mut shapes = shapes.into_iter().flatten();
        let dims = shapes.find(|dims| Dim::sizes(dims).is_ok());
        let missing = || invalid!("wanted the shape of an item that was never set, got none");
        zeros(dtype, dims.ok_or_else(missing)?)
    }

    fn item(&self, position: usize, wanted: DType, hint: &Datum) -> Result<Tensor> {
        let Some(item) = self.items.get(&position) else {
            return self.blank(wanted, hint);
        };
        ensure!(
            item.dtype() == wanted,
            "wanted a list of {wanted}, got one of {}",
            item.dtype()
        );
        Ok(item.clone())
    }

    fn stacked(&self, dtype: DType, hint: &Datum) -> Result<Tensor> {
        if self.len == 0 {
            return self.blank(dtype, hint)?.expanded(0)?.narrowed(0, 0, 0);
        }
        // The items, and their views with a new axis.
        let _room = Reservation::new(self.len, 3 * size_of::<Tensor>())?;
        let has_unset = self.items.size() < self.len;
        let blank = has_unset.then(|| self.blank(dtype, hint)).transpose()?;
        let item = |position| match &blank {
            Some(blank) if !self.items.contains_key(&position) => Ok(blank.clone()),
            _ => self.item(position, dtype, hint),
        };
        stacked(&list_of(self.len, item)?, 0)
    }

    fn with(&self, position: usize, item: &Datum) -> Result<Self> {
        ensure!(
            position < LONGEST_LIST,
            "wanted a list of at most {LONGEST_LIST} items, got index {position}"
        );
        check_fit(item.tensor()?.dims(), self.element.as_deref())?;
        self.make_room(self.items.size() + 1)?;
        let mut list = self.clone();
        list.items.insert_mut(position, item.tensor()?.clone());
        list.len = list.len.max(position + 1);
        Ok(list)
    }

    fn put(&self, index: &Datum, item: &Datum) -> Result<Self> {
        let position = match index.tensor()?.item::<i64>("the index")? {
            index @ 0.. => index,
            _ if self.len == 0 => 0,
            index => index + self.len as i64 + 1,
        };
        self.with(position as usize, item)
    }

    fn with_rows(&self, all: &Tensor) -> Result<Self> {
        let put = |list: Self, row| list.with(row, &Datum::Tensor(all.at(0, row)?));
        (0..all.dim(0)?.get()?).try_fold(self.clone(), put)
    }

    fn gathered(&self, indices: &Tensor, dtype: DType, hint: &Datum) -> Result<Tensor> {
        let [count] = indices.dims_of("indices")?;
        let positions = checked_indices(indices, self.len)?;
        if positions.is_empty() {
            return self.blank(dtype, hint)?.expanded(0)?.narrowed(0, 0, 0);
        }
        stacked(
            &parts(count.get()?, |at| {
                self.item(positions[at] as usize, dtype, hint)
            })?,
            0,
        )
    }

    fn scattered(&self, indices: &Tensor, rows: &Tensor, may_grow: bool) -> Result<Self> {
        indices.expect_dims("indices", &[rows.dim(0)?])?;
        let positions = checked_indices(indices, if may_grow { LONGEST_LIST } else { self.len })?;
        let put = |list: Self, (row, &position): (usize, &i64)| {
            list.with(position as usize, &Datum::Tensor(rows.at(0, row)?))
        };
        positions.iter().enumerate().try_fold(self.clone(), put)
    }

    fn concatenated(&self, dtype: DType, hint: &Datum) -> Result<[Tensor; 2]> {
        let items = parts(self.len, |position| self.set_item(position))?;
        let sizes = list_of(self.len, |position| Ok(items[position].dim(0)?.word()))?;
        let all = match self.len {
            0 => {
                let shapes = [self.element.clone(), element_shape(hint)?]
                    .into_iter()
                    .flatten();
                let mut rows = shapes.filter_map(|dims| Some(dims.get(1..)?.to_vec()));
                let row = rows.find(|row| Dim::sizes(row).is_ok());
                let row =
                    row.ok_or_else(|| invalid!("wanted items or their shape, got neither"))?;
                zeros(dtype, [&[Dim::from(0)], &row[..]].concat())?
            }
            _ => joined(&items, 0)?,
        };
        ensure!(
            all.dtype() == dtype,
            "wanted a list of {dtype}, got one of {}",
            all.dtype()
        );
        Ok([all, Tensor::vector(DType::I64, &sizes)?])
    }

    fn set_item(&self, position: usize) -> Result<Tensor> {
        let unset = || invalid!("wanted an item that is set, got index {position}");
        self.items.get(&position).cloned().ok_or_else(unset)
    }

    fn collected(&self, axis: i64, stacks: bool) -> Result<Tensor> {
        ensure!(!self.items.is_empty(), "wanted items, got an empty list");
        let _room = Reservation::new(self.items.size(), 3 * size_of::<Tensor>())?;
        let items: Vec<_> = self.items.values().cloned().collect();
        match stacks {
            true => stacked(&items, axis),
            false => joined(&items, axis),
        }
    }

    fn without_last(&self) -> Result<Self> {
        ensure!(self.len > 0, "wanted an item to take, got an empty list");
        let mut list = self.clone();
        list.len -= 1;
        list.items.remove_mut(&list.len);
        Ok(list)
    }
}

impl ListOp {
    pub(crate) fn run(self, inputs: &[Datum]) -> Result<Vec<Datum>> {
        let list = || inputs[0].list();
        let number = |what| Ok(inputs[1].tensor()?.item::<i64>(what)? as usize);
        let made = |list: Result<List>| list.map(|list| vec![Datum::List(list)]);
        let read = |tensor: Result<Tensor>| tensor.map(|tensor| vec![Datum::Tensor(tensor)]);
        match self {
            Self::Empty => made(List::unset(0, &inputs[0])),
            Self::Reserve => made(List::unset(number("the number of items")?, &inputs[0])),
            Self::FromTensor => made(List::of_rows(inputs[0].tensor()?, &inputs[1])),
            Self::Set { may_grow: true } => made(list()?.with(number("the index")?, &inputs[2])),
            Self::Set { .. } => made(list()?.with(list()?.position(&inputs[1])?, &inputs[2])),
            Self::Push => made(list()?.with(list()?.len, &inputs[1])),
            Self::Get(dtype) => {
                read(list()?.item(list()?.position(&inputs[1])?, dtype, &inputs[2]))
            }
            Self::Length => read(Tensor::scalar(DType::I32, list()?.len as i64)),
            Self::Stack(dtype) => read(list()?.stacked(dtype, &inputs[1])),
            Self::Gather(dtype) => read(list()?.gathered(inputs[1].tensor()?, dtype, &inputs[2])),
            Self::Scatter { may_grow } => {
                made(list()?.scattered(inputs[1].tensor()?, inputs[2].tensor()?, may_grow))
            }
            Self::Concat(dtype) => Ok(list()?
                .concatenated(dtype, &inputs[1])?
                .map(Datum::Tensor)
                .into()),
            Self::Put => made(list()?.put(&inputs[1], &inputs[2])),
            Self::PutRows => made(list()?.with_rows(inputs[1].tensor()?)),
            Self::Item => read(list()?.set_item(list()?.position(&inputs[1])?)),
            Self::Collect { stacks } => read(list()?.collected(0, stacks)),
            Self::Join { axis, is_new } => read(list()?.collected(axis, is_new)),
            Self::Pile(dtype) if list()?.len == 0 => read(list()?.stacked(dtype, &inputs[1])),
            Self::Pile(_) => read(list()?.collected(0, true)),
            Self::ItemOrSelf if inputs[0].tensor().is_ok() => Ok(vec![inputs[0].clone()]),
            Self::ItemOrSelf => Self::Item.run(inputs),
            Self::Insert => {
                let position = number("the index")?;
                made(list()?.spliced(position..position, Some(inputs[2].tensor()?)))
            }
            Self::Erase => {
                let position = list()?.position(&inputs[1])?;
                made(list()?.spliced(position..position + 1, None))
            }
            Self::Split { axis, keeps_axis } => {
                let sizes = inputs.get(1).map(Datum::tensor).transpose()?;
                made(List::of(parts_of(
                    inputs[0].tensor()?,
                    sizes,
                    axis,
                    keeps_axis,
                )?))
            }
            Self::Pop(dtype) => {
                let rest = list()?.without_last()?;
                let last = list()?.item(rest.len, dtype, &inputs[1])?;
                Ok(vec![Datum::List(rest), Datum::Tensor(last)])
            }
        }
    }
}

impl fmt::Display for ListOp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Reserve | Self::Empty | Self::FromTensor | Self::Split { .. } => "make_list",
            Self::Get(_) | Self::Item | Self::ItemOrSelf => "get_item",
            Self::Insert => "insert_item",
            Self::Erase => "erase_item",
            Self::Set { .. } | Self::Put => "set_item",
            Self::PutRows | Self::Scatter { .. } => "set_items",
            Self::Gather(_) => "get_items",
            Self::Push => "push_item",
            Self::Pop(_) => "pop_item",
            Self::Length => "list_length",
            Self::Stack(_) | Self::Pile(_) | Self::Collect { stacks: true } => "stack_list",
            Self::Collect { .. } | Self::Join { .. } | Self::Concat(_) => "join_list",
        })
    }
}
