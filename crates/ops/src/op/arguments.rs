//! Reads an op's parameters, by type and in order, from ND4J's five lists of arguments.

use crate::tensor::Tensor;
use jarosite_base::{DType, Dim, Result, ensure, invalid};

/// The arguments of one call.
#[derive(Clone, Copy, Default)]
pub struct Args<'a> {
    pub inputs: &'a [Tensor],
    pub ints: &'a [i64],
    pub floats: &'a [f64],
    pub bools: &'a [bool],
    pub dtypes: &'a [DType],
}

#[derive(Clone, Default, Debug)]
pub struct OwnedArgs {
    pub inputs: Vec<Tensor>,
    pub ints: Vec<i64>,
    pub floats: Vec<f64>,
    pub bools: Vec<bool>,
    pub dtypes: Vec<DType>,
}

impl OwnedArgs {
    pub fn borrowed(&self) -> Args<'_> {
        let Self {
            inputs,
            ints,
            floats,
            bools,
            dtypes,
        } = self;
        Args {
            inputs,
            ints,
            floats,
            bools,
            dtypes,
        }
    }
}

/// The list that a parameter is read from.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    Input,
    Int,
    Float,
    Bool,
    Type,
}

/// One entry of an op's schema.
#[derive(Debug)]
pub struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
    /// Whether it takes a number of values that depends on the call.
    pub is_list: bool,
    pub is_optional: bool,
}

impl Parameter {
    pub const fn of<'a, A: Argument<'a>>(name: &'static str, has_default: bool) -> Self {
        Self {
            name,
            kind: A::KIND,
            is_list: A::IS_LIST,
            is_optional: has_default || A::IS_OPTIONAL,
        }
    }
}

/// A type that a parameter can have. An op family adds its own for arguments that go together.
pub trait Argument<'a>: Sized {
    const KIND: Kind;
    const IS_LIST: bool = false;
    const IS_OPTIONAL: bool = false;

    /// Takes the next value, or gives `None` if its list is used up.
    fn read(reader: &mut Reader<'a>, name: &str) -> Result<Option<Self>>;

    /// Appends what `read` would take.
    fn write(&self, args: &mut OwnedArgs);
}

/// The arguments that are not yet read.
pub struct Reader<'a> {
    pub rest: Args<'a>,
    all: Args<'a>,
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(args: Args<'a>) -> Self {
        Self {
            rest: args,
            all: args,
        }
    }

    #[inline]
    pub fn optional<A: Argument<'a>>(&mut self, name: &str) -> Result<Option<A>> {
        A::read(self, name)
    }

    #[inline]
    pub fn required<A: Argument<'a>>(&mut self, name: &str) -> Result<A> {
        A::read(self, name)?.ok_or_else(|| self.missing(A::KIND, name))
    }

    #[cold]
    fn missing(&self, kind: Kind, name: &str) -> jarosite_base::Error {
        let (what, given) = match kind {
            Kind::Input => ("input", self.all.inputs.len()),
            Kind::Int => ("integer argument", self.all.ints.len()),
            Kind::Float => ("float argument", self.all.floats.len()),
            Kind::Bool => ("boolean argument", self.all.bools.len()),
            Kind::Type => ("type argument", self.all.dtypes.len()),
        };
        invalid!("wanted the {what} `{name}`, got only {given} of that kind")
    }

    /// Refuses inputs that were left over. Other spare arguments pass: ND4J's classes send many.
    #[inline]
    pub fn finish(&self) -> Result<()> {
        let (given, spare) = (self.all.inputs.len(), self.rest.inputs.len());
        ensure!(
            spare == 0,
            "wanted at most {} inputs, got {given}",
            given - spare
        );
        Ok(())
    }
}

macro_rules! plain {
    ($($type:ty, $list:ident, $kind:ident;)+) => {$(
        impl Argument<'_> for $type {
            const KIND: Kind = Kind::$kind;

            #[inline]
            fn read(reader: &mut Reader, _: &str) -> Result<Option<Self>> {
                Ok(reader.rest.$list.split_off_first().copied())
            }

            fn write(&self, args: &mut OwnedArgs) {
                args.$list.push(*self);
            }
        }
    )+};
}

plain! {
    i64, ints, Int;
    f64, floats, Float;
    bool, bools, Bool;
    DType, dtypes, Type;
}

/// A slice takes all that is left of its list, which may be nothing.
macro_rules! rest {
    ($($type:ty, $list:ident, $kind:ident;)+) => {$(
        impl<'a> Argument<'a> for &'a [$type] {
            const KIND: Kind = Kind::$kind;
            const IS_LIST: bool = true;

            #[inline]
            fn read(reader: &mut Reader<'a>, _: &str) -> Result<Option<Self>> {
                Ok(Some(std::mem::take(&mut reader.rest.$list)))
            }

            fn write(&self, args: &mut OwnedArgs) {
                args.$list.extend_from_slice(self);
            }
        }
    )+};
}

rest! {
    Tensor, inputs, Input;
    i64, ints, Int;
    f64, floats, Float;
    bool, bools, Bool;
}

impl<'a> Argument<'a> for &'a Tensor {
    const KIND: Kind = Kind::Input;

    #[inline]
    fn read(reader: &mut Reader<'a>, _: &str) -> Result<Option<Self>> {
        Ok(reader.rest.inputs.split_off_first())
    }

    fn write(&self, args: &mut OwnedArgs) {
        args.inputs.push(Tensor::clone(self));
    }
}

impl<'a, A: Argument<'a>> Argument<'a> for Option<A> {
    const KIND: Kind = A::KIND;
    const IS_OPTIONAL: bool = true;

    #[inline]
    fn read(reader: &mut Reader<'a>, name: &str) -> Result<Option<Self>> {
        A::read(reader, name).map(Some)
    }

    fn write(&self, args: &mut OwnedArgs) {
        if let Some(value) = self {
            value.write(args);
        }
    }
}

/// An integer argument that may not be negative.
impl Argument<'_> for usize {
    const KIND: Kind = Kind::Int;

    fn read(reader: &mut Reader, name: &str) -> Result<Option<Self>> {
        let Some(value) = i64::read(reader, name)? else {
            return Ok(None);
        };
        ensure!(value >= 0, "wanted 0 or more for `{name}`, got {value}");
        Ok(Some(value as usize))
    }

    fn write(&self, args: &mut OwnedArgs) {
        args.ints.push(*self as i64);
    }
}

/// A size, with -1 for one that is unknown or is to be worked out.
impl Argument<'_> for Dim {
    const KIND: Kind = Kind::Int;

    fn read(reader: &mut Reader, name: &str) -> Result<Option<Self>> {
        i64::read(reader, name)?
            .map(Dim::checked_or_unknown)
            .transpose()
    }

    fn write(&self, args: &mut OwnedArgs) {
        args.ints.push(bytemuck::cast(*self));
    }
}

impl<'a> Argument<'a> for &'a [Dim] {
    const KIND: Kind = Kind::Int;
    const IS_LIST: bool = true;

    fn read(reader: &mut Reader<'a>, name: &str) -> Result<Option<Self>> {
        let sizes = std::mem::take(&mut reader.rest.ints);
        ensure!(
            sizes
                .iter()
                .all(|size| Dim::checked_or_unknown(*size).is_ok()),
            "wanted sizes for `{name}`, got {sizes:?}"
        );
        Ok(Some(bytemuck::cast_slice(sizes)))
    }

    fn write(&self, args: &mut OwnedArgs) {
        args.ints.extend_from_slice(bytemuck::cast_slice(self));
    }
}

/// A switch that ND4J sends as an integer argument: any but 0 is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flag(pub bool);

impl Argument<'_> for Flag {
    const KIND: Kind = Kind::Int;

    fn read(reader: &mut Reader, name: &str) -> Result<Option<Self>> {
        Ok(i64::read(reader, name)?.map(|value| Flag(value != 0)))
    }

    fn write(&self, args: &mut OwnedArgs) {
        args.ints.push(self.0.into());
    }
}

/// Makes an enum an integer argument: each variant is its place in the list, from 0.
macro_rules! choice {
    ($name:ident: $($variant:ident),+) => {
        impl $crate::op::Argument<'_> for $name {
            const KIND: $crate::op::Kind = $crate::op::Kind::Int;

            fn read(reader: &mut $crate::op::Reader, name: &str) -> jarosite_base::Result<Option<Self>> {
                let all = [$(Self::$variant),+];
                let Some(code) = reader.optional::<i64>(name)? else { return Ok(None) };
                let last = all.len() - 1;
                let unknown = || jarosite_base::invalid!("wanted 0 to {last} for `{name}`, got {code}");
                all.get(code as usize).copied().map(Some).ok_or_else(unknown)
            }

            fn write(&self, args: &mut $crate::op::OwnedArgs) {
                let code = [$(Self::$variant),+].iter().position(|variant| variant == self);
                args.ints.push(code.expect("every variant is listed") as i64);
            }
        }
    };
}

pub(crate) use choice;
