//! What a front end offers for a saved model, whatever the format of its files.

use crate::executor::Profile;
use jarosite_base::{DType, Dim, Error, Result, ensure, invalid};
use jarosite_ops::Tensor;
use std::fmt;
use std::path::{Component, Path, PathBuf};

#[derive(Clone)]
pub enum Size {
    Fixed(usize),
    /// With its name, which is empty if the model gives none.
    Free(String),
}

impl Size {
    pub fn dim(&self) -> Dim {
        match self {
            Self::Fixed(size) => Dim::from(*size),
            Self::Free(_) => Dim::UNKNOWN,
        }
    }
}

impl fmt::Debug for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Free(name) if !name.is_empty() => f.write_str(name),
            _ => write!(f, "{}", self.dim()),
        }
    }
}

/// An input or an output, as the model declares it.
#[derive(Clone)]
pub struct Declared {
    pub name: String,
    pub dtype: DType,
    /// `None` if the rank is free.
    pub sizes: Option<Vec<Size>>,
    /// What each position of the last axis stands for, if the model says.
    pub labels: Vec<String>,
}

impl Declared {
    pub fn new(name: &str, dtype: DType, sizes: Option<Vec<Size>>) -> Self {
        Self {
            name: name.into(),
            dtype,
            sizes,
            labels: Vec::new(),
        }
    }
}

/// `feeds` has a place for each input. Those that are given have the declared type and fit the
/// declared shape. `wanted` are places among the outputs.
pub trait Served: Send + Sync {
    fn inputs(&self) -> &[Declared];

    fn outputs(&self) -> &[Declared];

    fn run(
        &self,
        feeds: &[Option<Tensor>],
        wanted: &[usize],
        profile: Option<&mut Profile>,
    ) -> Result<Vec<Tensor>>;

    /// What such a run would run, a line for each node.
    fn listing(&self, feeds: &[Option<Tensor>], wanted: &[usize]) -> Result<String>;

    /// Whether an input of floats only stands for integers, as Keras declares tokens by default.
    fn takes_integers(&self, _input: usize) -> bool {
        false
    }

    /// The op and the name of a node, by its origin in a profile.
    fn node(&self, origin: usize) -> [String; 2];
}

pub fn missing_feed(input: &Declared) -> Error {
    invalid!("wanted a value for the input `{}`, got none", input.name)
}

fn outside(name: &str) -> Error {
    invalid!("wanted a file within the model's folder, got `{name}`")
}

/// Refuses a name that by its words alone leads out of a folder.
pub fn check_downward(name: &str) -> Result<()> {
    let is_downward = |part: Component| matches!(part, Component::Normal(_) | Component::CurDir);
    match Path::new(name).components().all(is_downward) {
        true => Ok(()),
        false => Err(outside(name)),
    }
}

/// A file that a model names, from the folder of the model's own file. It must be a plain file
/// within that folder, also once links are followed: a model from a stranger may name any other.
/// Where the model's file is a link, as in a download cache, its true folder counts too.
pub fn file_within(model: &Path, name: &str) -> Result<PathBuf> {
    check_downward(name)?;
    let real = |path: &Path| {
        let real = path.canonicalize();
        real.map_err(|error| invalid!("cannot read `{name}` beside the model: {error}"))
    };
    let (path, folder) = (
        real(&model.with_file_name(name))?,
        real(&model.with_file_name("."))?,
    );
    if !path.starts_with(folder) && !path.starts_with(real(model)?.with_file_name("")) {
        return Err(outside(name));
    }
    ensure!(path.is_file(), "wanted a plain file, got `{name}`");
    Ok(path)
}
