//! Opens a saved model, whatever its format, and checks what it is fed.

mod contents;
mod formats;

pub mod survey;

use formats::Format;
use jarosite_base::{DType, Dim, Error, Result, bail, ensure, invalid};
use jarosite_compiler::Profile;
use jarosite_compiler::served::{Declared, Served, Size};
use jarosite_onnx::OnnxModel;
use jarosite_ops::Tensor;
use jarosite_tensorflow::{GraphModel, SavedModel};
use prost::bytes::Bytes;
use std::fs;
use std::iter::zip;
use std::path::Path;

/// No protocol buffer is longer. Larger models keep their weights in files of their own.
const LARGEST_FILE: u64 = 2 << 30;

/// Which part of a file is the model.
#[derive(Default)]
pub struct Choice {
    /// For a frozen GraphDef, which does not say: each as `node` or `node:output`.
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    /// For a SavedModel, if it is not the default one.
    pub signature: Option<String>,
}

pub struct Model(Box<dyn Served>);

/// The type that Java has such values as: a `Tensor` has no halves and few kinds of integer.
pub fn exchanged_as(dtype: DType) -> DType {
    match dtype {
        DType::F16 | DType::BF16 => DType::F32,
        DType::I8 | DType::I16 | DType::U16 => DType::I32,
        DType::U32 | DType::U64 => DType::I64,
        _ => dtype,
    }
}

fn unreadable(error: std::io::Error) -> Error {
    invalid!("it cannot be read: {error}")
}

impl Model {
    pub fn load(path: &Path, choice: &Choice) -> Result<Self> {
        let facts = fs::metadata(path).map_err(unreadable)?;
        if facts.is_dir() {
            let file = path.join(SavedModel::FILE);
            ensure!(file.is_file(), "{}", formats::describe_folder(path));
            return Self::load(&file, choice);
        }
        ensure!(facts.is_file(), "wanted a file or a folder");
        formats::check_start(&formats::start_of(path).map_err(unreadable)?)?;
        ensure!(
            facts.len() < LARGEST_FILE,
            "wanted a file under 2 GiB, got {} bytes",
            facts.len()
        );
        Self::open(
            contents::read(path, facts.len() as usize)?,
            Some(path),
            choice,
        )
    }

    /// For a model that is one file.
    pub fn read(bytes: Vec<u8>, choice: &Choice) -> Result<Self> {
        formats::check_start(&bytes)?;
        Self::open(bytes.into(), None, choice)
    }

    fn open(bytes: Bytes, path: Option<&Path>, choice: &Choice) -> Result<Self> {
        let has_names = !(choice.inputs.is_empty() && choice.outputs.is_empty());
        Ok(Self(match formats::of_message(&bytes)? {
            Format::Onnx | Format::GraphDef if choice.signature.is_some() => {
                bail!("it is no SavedModel, so it has no signatures")
            }
            Format::Onnx if has_names => {
                bail!("it is an ONNX model, which names its own inputs and outputs")
            }
            Format::Onnx => Box::new(OnnxModel::read(bytes, path)?),
            Format::GraphDef => {
                Box::new(GraphModel::frozen(bytes, &choice.inputs, &choice.outputs)?)
            }
            Format::SavedModel if has_names => {
                bail!("it is a SavedModel, whose signatures name its inputs and outputs")
            }
            Format::SavedModel => {
                let loose =
                    || invalid!("it is one file of a SavedModel. Load the folder by its path");
                let saved = SavedModel::read(bytes, path.ok_or_else(loose)?)?;
                Box::new(saved.model(choice.signature.as_deref())?)
            }
        }))
    }

    pub fn served(&self) -> &dyn Served {
        &*self.0
    }

    /// Checks the feeds, and puts each in the place of its input.
    fn placed(
        &self,
        places: &[usize],
        feeds: &[Tensor],
        wanted: &[usize],
    ) -> Result<Vec<Option<Tensor>>> {
        let (inputs, outputs) = (self.0.inputs(), self.0.outputs().len());
        ensure!(
            wanted.iter().all(|output| *output < outputs),
            "wanted some of {outputs} outputs"
        );
        let mut placed = vec![None; inputs.len()];
        for (&place, feed) in zip(places, feeds) {
            let input = inputs
                .get(place)
                .ok_or_else(|| invalid!("wanted one of {} inputs", inputs.len()))?;
            let are_tokens =
                input.dtype.is_float() && feed.dtype().is_integer() && self.0.takes_integers(place);
            placed[place] = Some(match are_tokens {
                true => fitted(input, &exact_floats(input, feed)?)?,
                false => fitted(input, feed)?,
            });
        }
        Ok(placed)
    }

    /// `places` says which input each feed is for. Results have the types of [`exchanged_as`].
    pub fn run(
        &self,
        places: &[usize],
        feeds: &[Tensor],
        wanted: &[usize],
        profile: Option<&mut Profile>,
    ) -> Result<Vec<Tensor>> {
        let results = self
            .0
            .run(&self.placed(places, feeds, wanted)?, wanted, profile)?;
        let exchanged = |(result, &output): (Tensor, &usize)| {
            result.to(exchanged_as(self.0.outputs()[output].dtype))
        };
        zip(results, wanted).map(exchanged).collect()
    }

    pub fn listing(&self, places: &[usize], feeds: &[Tensor], wanted: &[usize]) -> Result<String> {
        self.0.listing(&self.placed(places, feeds, wanted)?, wanted)
    }
}

fn exact_floats(input: &Declared, integers: &Tensor) -> Result<Tensor> {
    let floats = integers.to(input.dtype)?;
    ensure!(
        *floats.values::<i64>()? == *integers.values::<i64>()?,
        "wanted integers that {} holds exactly for the input `{}`, got larger ones",
        input.dtype,
        input.name
    );
    floats.to(exchanged_as(input.dtype))
}

fn fitted(input: &Declared, feed: &Tensor) -> Result<Tensor> {
    let dtype = exchanged_as(input.dtype);
    let fits = |sizes: &Vec<Size>| {
        Dim::all_agree(&Vec::from_iter(sizes.iter().map(Size::dim)), feed.dims())
    };
    if feed.dtype() != dtype || !input.sizes.as_ref().is_none_or(fits) {
        let shape = input
            .sizes
            .as_ref()
            .map_or(String::new(), |sizes| format!("{sizes:?}"));
        bail!(
            "wanted {dtype}{shape} for the input `{}`, got {feed:?}",
            input.name
        );
    }
    feed.to(input.dtype)
}
