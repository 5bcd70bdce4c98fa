//! Several elementwise loops as one kernel: each runs on a piece that the last left in the
//! first-level cache, so memory is passed over once.

use super::chunk::{Chunk, MOST_OPERANDS};
use super::walk;
use crate::array::{Array, Output};
use jarosite_base::{DType, Result};
use std::mem::MaybeUninit;

const PIECE_BYTES: usize = 4096;
/// So many results can wait to be read. They lie on the stack.
const REGISTERS: usize = 6;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Piece([u64; PIECE_BYTES / 8]);

#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    /// Of the whole chain.
    Input(usize),
    /// That of an earlier link.
    Result(usize),
    Number(f64),
}

pub struct Link {
    pub formula: fn(&mut Chunk, &[f64]),
    pub settings: Vec<f64>,
    pub operands: Vec<Operand>,
}

#[derive(Clone, Copy)]
enum Place {
    Input(usize),
    Register(usize),
    Number(usize),
    Output,
}

pub struct Chain {
    dtype: DType,
    inputs: usize,
    /// Each with the places of its operands, and then that of its result.
    links: Vec<(Link, Vec<Place>)>,
    /// A piece filled with each number.
    numbers: Vec<Piece>,
}

impl Chain {
    /// The last link gives the result, and all compute in `dtype`: `F32` or `F64`. Gives `None` if
    /// too many results would wait at once.
    pub fn new(dtype: DType, inputs: usize, links: Vec<Link>) -> Option<Self> {
        assert!(matches!(dtype, DType::F32 | DType::F64) && inputs < MOST_OPERANDS);
        let (mut held, mut words) = ([None; REGISTERS], Vec::new());
        let mut all_places = Vec::new();
        for (index, link) in links.iter().enumerate() {
            assert!(link.operands.len() < MOST_OPERANDS);
            let mut places = Vec::new();
            for &operand in &link.operands {
                places.push(match operand {
                    Operand::Input(input) => (input < inputs).then_some(Place::Input(input))?,
                    Operand::Result(_) => {
                        Place::Register(held.iter().position(|own| *own == Some(operand))?)
                    }
                    Operand::Number(number) => Place::Number(place_of(dtype, number, &mut words)),
                });
            }
            let is_awaited = |own: &Operand| {
                let mut later = links[index..].iter();
                later.any(|link| link.operands.contains(own))
            };
            places.push(if index + 1 == links.len() {
                Place::Output
            } else {
                let free = held
                    .iter()
                    .position(|own| !own.as_ref().is_some_and(is_awaited))?;
                held[free] = Some(Operand::Result(index));
                Place::Register(free)
            });
            all_places.push(places);
        }
        Some(Self {
            dtype,
            inputs,
            links: links.into_iter().zip(all_places).collect(),
            numbers: words.into_iter().map(|word| Piece([word; _])).collect(),
        })
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Fills the one output. `work` is for each element, as the pool counts it.
    pub fn map(&self, inputs: &[&Array], outputs: &mut [Output], work: usize) -> Result<()> {
        let types = (self.dtype, self.dtype);
        walk::map(inputs, outputs, types, work, &|chunk| self.apply(chunk))
    }

    fn apply(&self, chunk: &mut Chunk) {
        let types = (chunk.input_type, chunk.output_type);
        assert!(types == (self.dtype, self.dtype));
        assert!(chunk.inputs == self.inputs && chunk.outputs == 1);
        let mut registers = [MaybeUninit::<Piece>::uninit(); REGISTERS];
        let (registers, width) = (registers.as_mut_ptr(), self.dtype.width());
        let mut piece = Chunk::new((0, 1), types);
        for done in (0..chunk.len).step_by(PIECE_BYTES / width) {
            piece.len = (PIECE_BYTES / width).min(chunk.len - done);
            for (link, places) in &self.links {
                piece.inputs = link.operands.len();
                for (start, place) in piece.starts.iter_mut().zip(places) {
                    // A chunk's slices are sound, since `new` saw to it that a link reads only
                    // registers that were written, and writes none that it reads.
                    *start = match *place {
                        Place::Input(input) => chunk.starts[input].wrapping_add(done * width),
                        Place::Output => chunk.starts[self.inputs].wrapping_add(done * width),
                        Place::Register(register) => registers.wrapping_add(register).cast(),
                        Place::Number(number) => self.numbers[number].0.as_ptr().cast_mut().cast(),
                    };
                }
                (link.formula)(&mut piece, &link.settings);
            }
        }
    }
}

/// Where in `words` the 8 bytes stand that repeat a number.
fn place_of(dtype: DType, number: f64, words: &mut Vec<u64>) -> usize {
    let word = match dtype {
        DType::F32 => bytemuck::cast([number as f32; 2]),
        _ => number.to_bits(),
    };
    words
        .iter()
        .position(|own| *own == word)
        .unwrap_or_else(|| {
            words.push(word);
            words.len() - 1
        })
}
