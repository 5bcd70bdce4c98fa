//! Decodes a call frame and runs it.

use super::strings;
use jarosite_base::layout::Layout;
use jarosite_base::{DType, Dim, Result, bail, invalid, text};
use jarosite_kernels::{Array, Output, Stream};
use jarosite_ops::op::{self, Args, Op, OwnedArgs};
use std::cell::RefCell;

const HEADER_WORDS: usize = 3;
const INPUT: i64 = 1;
const OUTPUT: i64 = 2;
const INT: i64 = 3;
const FLOAT: i64 = 4;
const BOOL: i64 = 5;
const TYPE: i64 = 6;
/// Set in the tag of an output that is large and in no cache.
const COLD: i64 = 1 << 32;

/// A decoded frame. Each thread reuses one, so that a call allocates nothing.
#[derive(Default)]
struct Call {
    args: OwnedArgs,
    outputs: Vec<Output>,
    has_strings: bool,
}

thread_local! {
    static CALL: RefCell<Call> = RefCell::default();
}

#[inline]
fn take<'a>(words: &mut &'a [i64], count: usize) -> Result<&'a [i64]> {
    words
        .split_off(..count)
        .ok_or_else(|| invalid!("the call frame is cut short"))
}

impl Call {
    #[inline]
    fn clear(&mut self) {
        let OwnedArgs {
            inputs,
            ints,
            floats,
            bools,
            dtypes,
        } = &mut self.args;
        inputs.clear();
        ints.clear();
        floats.clear();
        bools.clear();
        dtypes.clear();
        self.outputs.clear();
        if std::mem::take(&mut self.has_strings) {
            text::forget_all();
        }
    }

    /// # Safety
    /// The operands' memory stays valid until the next `clear`.
    #[inline]
    unsafe fn decode(&mut self, mut words: &[i64]) -> Result<()> {
        while let Some(&tag) = words.split_off_first() {
            let kind = tag & 0xFF;
            if kind == INPUT || kind == OUTPUT {
                // SAFETY: by the contract above.
                unsafe { self.decode_operand(tag, &mut words) }?;
                continue;
            }
            let value = take(&mut words, 1)?[0];
            match kind {
                INT => self.args.ints.push(value),
                FLOAT => self.args.floats.push(f64::from_bits(value as u64)),
                BOOL => self.args.bools.push(value != 0),
                TYPE => self.args.dtypes.push(DType::from_code(value)?),
                _ => bail!("wanted a record of a call frame, got tag {tag}"),
            }
        }
        Ok(())
    }

    /// # Safety
    /// As for `decode`.
    #[inline]
    unsafe fn decode_operand(&mut self, tag: i64, words: &mut &[i64]) -> Result<()> {
        let (dtype, rank) = (
            DType::from_code(tag >> 8 & 0xFF)?,
            (tag >> 16) as u16 as usize,
        );
        let record = take(words, 2 + 2 * rank)?;
        let (first, bytes) = (record[0] as *mut u8, record[1].max(0) as usize);
        let (sizes, strides) = record[2..].split_at(rank);
        let (sizes, strides) = (bytemuck::cast_slice(sizes), bytemuck::cast_slice(strides));
        let is_input = tag & 0xFF == INPUT;
        let array = if is_input {
            self.args.inputs.push(Array::NOTHING.into());
            self.args
                .inputs
                .last_mut()
                .expect("it was pushed")
                .array_mut()?
        } else {
            self.outputs.push(Array::NOTHING.into_output());
            let output = self.outputs.last_mut().expect("it was pushed");
            output.set_cold(tag & COLD != 0);
            output.view_mut()
        };
        if dtype != DType::Utf8 {
            // SAFETY: by the contract above. A call with an error runs nothing.
            return unsafe { array.point_at(dtype, sizes, strides, first, bytes) };
        }
        self.has_strings = true;
        let (layout, extent) = (Layout::new(sizes, strides)?, take(words, 2)?);
        *array = if is_input {
            // SAFETY: by the contract above.
            let buffer = unsafe { super::run(first as i64, DType::U8, bytes as i64) }?;
            let (count, skipped) = (extent[0] as usize, extent[1] as usize);
            strings::decode(&buffer.values()?, count, skipped, &layout)?
        } else {
            Output::zeros(dtype, layout.sizes())?.finish()
        };
        Ok(())
    }
}

/// Gives `body` the arguments and outputs of a frame. `name` is for errors in them.
///
/// # Safety
/// The memory of every operand in the frame stays valid during the call.
#[inline]
pub unsafe fn with_call<R>(
    frame: &[i64],
    name: &str,
    body: impl FnOnce(Args, &mut [Output]) -> Result<R>,
) -> Result<R> {
    CALL.with_borrow_mut(|call| {
        // A panic may have left the last call behind. Dropping its views reads no operand.
        call.clear();
        // SAFETY: by the contract above.
        let result = match unsafe { call.decode(&frame[HEADER_WORDS..]) } {
            Ok(()) => body(call.args.borrowed(), &mut call.outputs),
            Err(error) => Err(error.within(name)),
        };
        call.clear();
        result
    })
}

#[inline]
fn op_of(frame: &[i64]) -> Result<&'static Op> {
    let index = frame[0];
    op::by_index(index as usize).ok_or_else(|| invalid!("there is no op {index}"))
}

pub fn stream_of(frame: &[i64]) -> Stream {
    Stream {
        root: frame[1] as u64,
        node: frame[2] as u64,
    }
}

#[inline]
pub fn set_stream(frame: &mut [i64], stream: Stream) {
    (frame[1], frame[2]) = (stream.root as i64, stream.node as i64);
}

/// Runs the frame's op, and returns its UTF-8 outputs.
///
/// # Safety
/// The memory of every operand in the frame stays valid during the call.
#[inline]
pub unsafe fn execute(frame: &mut [i64]) -> Result<Vec<Vec<u8>>> {
    let (op, mut stream) = (op_of(frame)?, stream_of(frame));
    let run = |args: Args, outputs: &mut [Output]| {
        op::with_stream(&mut stream, || op.execute(args, outputs))?;
        let mut encoded = Vec::new();
        for output in outputs
            .iter()
            .filter(|output| output.dtype() == DType::Utf8)
        {
            encoded.push(strings::encode(output)?);
        }
        Ok(encoded)
    };
    // SAFETY: by the contract above.
    let encoded = unsafe { with_call(frame, op.name, run) }?;
    set_stream(frame, stream);
    Ok(encoded)
}

/// Returns type, rank and sizes for each output of the frame's op.
///
/// # Safety
/// The memory of every operand in the frame stays valid during the call.
pub unsafe fn shapes(frame: &[i64]) -> Result<Vec<i64>> {
    let op = op_of(frame)?;
    let rule =
        |args: Args, _: &mut [Output]| op::with_stream(&mut stream_of(frame), || op.shapes(args));
    let mut words = Vec::new();
    // SAFETY: by the contract above.
    for spec in unsafe { with_call(frame, op.name, rule) }? {
        describe(spec.dtype.code(), Some(&spec.dims), &mut words);
    }
    Ok(words)
}

/// Appends a type, a rank and sizes, with -1 for what is unknown.
pub fn describe(code: i64, dims: Option<&[Dim]>, words: &mut Vec<i64>) {
    words.extend([code, dims.map_or(-1, |dims| dims.len() as i64)]);
    words.extend_from_slice(bytemuck::cast_slice(dims.unwrap_or_default()));
}
