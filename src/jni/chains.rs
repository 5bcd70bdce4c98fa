//! Runs the elementwise steps that Java has deferred, in one pass over memory.

use super::guard::natives;
use super::{frame, frame_words};
use jarosite_base::{Result, invalid};
use jarosite_kernels::Output;
use jarosite_kernels::chain::{Chain, Link, Operand};
use jarosite_kernels::chunk::MOST_OPERANDS;
use jarosite_ops::Tensor;
use jarosite_ops::op::{self, Args};
use jni_sys::{jboolean, jint, jlong};

/// The operand that takes the next float. Lower ones count the links, and others the inputs.
const NUMBER: i64 = -1;

natives! {
    fn acceptsChain(_, address: jlong, words: jint) -> jboolean {
        let reads = |args: Args, _: &mut [Output]| Ok(chain_of(args).is_some());
        // SAFETY: the frame belongs to this thread, and Java has its operands pinned.
        let read = unsafe { frame::with_call(frame_words(address, words), "chain", reads) };
        // An input that is no view of its memory is for the op itself to refuse.
        Ok(read.unwrap_or(false).into())
    }

    fn runChain(_, address: jlong, words: jint) {
        // SAFETY: the frame belongs to this thread, and Java has its operands pinned.
        unsafe { frame::with_call(frame_words(address, words), "chain", run) }
    }
}

fn run(args: Args, outputs: &mut [Output]) -> Result<()> {
    let (chain, work) = chain_of(args).ok_or_else(|| invalid!("wanted an accepted chain"))?;
    let inputs = args.inputs.iter().map(Tensor::array);
    chain.map(&inputs.collect::<Result<Vec<_>>>()?, outputs, work)
}

/// With its work for each element. `docs/native-interface.md` has the form.
fn chain_of(args: Args) -> Option<(Chain, usize)> {
    let (mut ints, mut floats) = (args.ints, args.floats);
    let dtype = args.inputs.first()?.dtype();
    let (mut links, mut work) = (Vec::new(), 0);
    while let Some(&[index, settings, count]) = ints.split_off(..3) {
        let op = op::by_index(index as usize)?;
        let settings = op.settings(floats.split_off(..settings as usize)?);
        let operand = |&word: &i64| match word {
            NUMBER => floats.split_off_first().copied().map(Operand::Number),
            ..NUMBER => Some(Operand::Result((NUMBER - 1 - word) as usize)),
            _ => Some(Operand::Input(word as usize)),
        };
        let operands = ints.split_off(..count as usize)?.iter().map(operand);
        links.push(Link {
            formula: op.float_formula(dtype, count as usize)?,
            settings,
            operands: operands.collect::<Option<_>>()?,
        });
        work += op.work_per_element();
    }
    if links.is_empty() || args.inputs.len() >= MOST_OPERANDS {
        return None;
    }
    Some((Chain::new(dtype, args.inputs.len(), links)?, work))
}
