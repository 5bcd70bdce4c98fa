//! The sparse codes that distributed training sends its updates in.
//!
//! Encoding takes what it sends out of the updates, and decoding adds it to them. ND4J defines
//! both to change their first input, which is also their first output. A code is a vector of
//! integers that starts with a count, the number of updates, the threshold's bits and the format.

use crate::catalog::prelude::*;
use crate::op::is_dry_run;

const HEADER: usize = 4;
/// After the header, each word is a position counted from 1, negated for a negative update.
const POSITIONS: i32 = 0;
/// After the header, each word has a bit for each update and then a sign bit for each. The sign
/// bit alone means minus half the threshold.
const BITMAP: i32 = 1;
const PER_WORD: usize = 16;

fn length_of(updates: &Tensor) -> Result<usize> {
    updates.float_type("updates")?;
    let len = updates.count().get()?;
    ensure!(
        i32::try_from(len).is_ok(),
        "wanted fewer than 2^31 updates, got {len}"
    );
    Ok(len)
}

fn header(count: usize, len: usize, threshold: f32, format: i32) -> [i32; HEADER] {
    [count as i32, len as i32, threshold.to_bits() as i32, format]
}

/// The count, the threshold and the words after the header of a code for `len` updates.
fn parsed(code: &[i32], len: usize, format: i32) -> Result<(usize, f32, &[i32])> {
    let Some((&[count, own_len, bits, own_format], words)) = code.split_first_chunk() else {
        bail!(
            "wanted a code of at least {HEADER} words, got {}",
            code.len()
        );
    };
    ensure!(
        own_format == format,
        "wanted a code of format {format}, got {own_format}"
    );
    ensure!(
        own_len as usize == len,
        "wanted a code for {len} updates, got one for {own_len}"
    );
    Ok((count as usize, f32::from_bits(bits as u32), words))
}

/// Sends `threshold` of each update that reaches it, up to `most` of them. Fewer than two are not
/// worth a message, and none is sent.
#[op(primitive, changes_inputs)]
fn encode_threshold(updates: &Tensor, threshold: f64, most: Option<usize>) -> Result<[Tensor; 2]> {
    let (len, threshold) = (length_of(updates)?, threshold as f32);
    with_float!(updates.dtype(), T => {
        let step: T = threshold.cast();
        let reaching = updates.values::<T>()?.iter().filter(|x| x.abs() >= step).count();
        let count = Some(reaching.min(most.unwrap_or(len))).filter(|count| *count > 1).unwrap_or(0);
        let spec = Spec::new(DType::I32, dims![HEADER + count]);
        if is_dry_run() {
            return Ok([updates.spec().into(), spec.into()]);
        }
        let code = kernel(spec, |code| {
            let mut code = code.values_mut::<i32>()?;
            code[..HEADER].copy_from_slice(&header(count, len, threshold, POSITIONS));
            updates.array()?.modify(|updates| {
                take_positions(updates, step, &mut code[HEADER..]);
                Ok(())
            })
        })?;
        Ok([updates.clone(), code])
    })
}

fn take_positions<T: Float>(updates: &mut [T], step: T, words: &mut [i32]) {
    let reaching = zip(updates, 1..=i32::MAX).filter(|(update, _)| update.abs() >= step);
    for (word, (update, position)) in zip(words, reaching) {
        *word = if *update < T::ZERO {
            -position
        } else {
            position
        };
        *update -= step.copysign(*update);
    }
}

#[op(primitive, changes_inputs)]
fn decode_threshold(updates: &Tensor, code: &Tensor) -> Result<Tensor> {
    if is_dry_run() {
        return Ok(updates.spec().into());
    }
    let (len, code) = (length_of(updates)?, code.values::<i32>()?);
    let (count, threshold, words) = parsed(&code, len, POSITIONS)?;
    let Some(words) = words.get(..count) else {
        bail!("wanted {count} positions, got {}", words.len());
    };
    let place = |word: i32| (word.unsigned_abs() as usize).wrapping_sub(1);
    if let Some(word) = words.iter().find(|word| place(**word) >= len) {
        bail!("wanted positions from 1 to {len}, got {word}");
    }
    with_float!(updates.dtype(), T => updates.array()?.modify(|updates: &mut [T]| {
        for &word in words {
            updates[place(word)] += (threshold * word.signum() as f32).cast::<T>();
        }
        Ok(())
    }))?;
    Ok(updates.clone())
}

/// Yields the updates, the code, and how many updates it sends.
#[op(primitive, changes_inputs)]
fn encode_bitmap(updates: &Tensor, threshold: f64) -> Result<[Tensor; 3]> {
    let (len, threshold) = (length_of(updates)?, threshold as f32);
    let code = Spec::new(DType::I32, dims![HEADER + len / PER_WORD + 1]);
    let count = Spec::new(DType::I32, []);
    if is_dry_run() {
        return Ok([updates.spec(), code, count].map(Tensor::from));
    }
    let [code, count] = kernels([code, count], |[code, count]| {
        let mut code = code.values_mut::<i32>()?;
        code[..HEADER].copy_from_slice(&header(len, len, threshold, BITMAP));
        let words = &mut code[HEADER..];
        words.fill(0);
        with_float!(updates.dtype(), T => updates.array()?.modify(|updates: &mut [T]| {
            for (word, updates) in zip(&mut *words, updates.chunks_mut(PER_WORD)) {
                *word = take_bits(updates, threshold.cast());
            }
            Ok(())
        }))?;
        let sent = |word: &i32| ((word | word >> PER_WORD) as u16).count_ones();
        count.fill(words.iter().map(sent).sum::<u32>())
    })?;
    Ok([updates.clone(), code, count])
}

/// What the two bits of an update stand for, in thresholds.
fn share<T: Float>(is_whole: bool, is_negative: bool) -> T {
    T::of([0.0, -0.5, 1.0, -1.0][2 * usize::from(is_whole) + usize::from(is_negative)])
}

fn take_bits<T: Float>(updates: &mut [T], step: T) -> i32 {
    let mut word = 0;
    for (bit, update) in updates.iter_mut().enumerate() {
        let is_whole = update.abs() >= step;
        let is_negative = *update < T::ZERO && update.abs() >= step * T::of(0.5);
        word |= i32::from(is_whole) << bit | i32::from(is_negative) << (bit + PER_WORD);
        *update -= step * share(is_whole, is_negative);
    }
    word
}

#[op(primitive, changes_inputs)]
fn decode_bitmap(updates: &Tensor, code: &Tensor) -> Result<Tensor> {
    if is_dry_run() {
        return Ok(updates.spec().into());
    }
    let (len, code) = (length_of(updates)?, code.values::<i32>()?);
    let (_, threshold, words) = parsed(&code, len, BITMAP)?;
    let (wanted, given) = (len.div_ceil(PER_WORD), words.len());
    ensure!(
        given >= wanted,
        "wanted {wanted} words of bits, got {given}"
    );
    with_float!(updates.dtype(), T => updates.array()?.modify(|updates: &mut [T]| {
        for (word, updates) in zip(words, updates.chunks_mut(PER_WORD)) {
            let has = |bit: usize| word >> bit & 1 == 1;
            for (bit, update) in updates.iter_mut().enumerate() {
                *update += threshold.cast::<T>() * share::<T>(has(bit), has(bit + PER_WORD));
            }
        }
        Ok(())
    }))?;
    Ok(updates.clone())
}
