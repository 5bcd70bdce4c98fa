//! Connectionist temporal classification: the loss of a transcript, and the search for the best.
//!
//! The frames are `[batch, time, classes]`. As in ND4J they hold logarithms of probabilities, and
//! are not normalised here. A negative blank means the last class.

use crate::memory::Reservation;
use crate::ops::prelude::*;
use std::collections::HashMap;

/// The logarithm of probability 0.
const NEVER: f64 = f64::NEG_INFINITY;
/// Bounds the memory of a search, whose beams could otherwise multiply with each frame.
const MOST_CANDIDATES: usize = 1 << 24;

/// The sum of two probabilities, all as logarithms.
fn either(a: f64, b: f64) -> f64 {
    let (high, low) = if a > b { (a, b) } else { (b, a) };
    if low == NEVER {
        high
    } else {
        high + (low - high).exp().ln_1p()
    }
}

fn blank_class(blank: i64, classes: usize) -> Result<usize> {
    let class = usize::try_from(blank).unwrap_or(classes.saturating_sub(1));
    ensure!(
        class < classes,
        "wanted a blank among {classes} classes, got {blank}"
    );
    Ok(class)
}

/// The part of a padded row that is in use, as so many items of `width` elements.
fn in_use<T>(row: &[T], length: i64, width: usize) -> Result<&[T]> {
    let length = Dim::checked(length)? * width;
    Ok(&row[..length.get()?.min(row.len())])
}

/// The ways in which frames can spell a transcript. The states are its labels, with a blank
/// before, between and after them.
struct Lattice<'a> {
    frames: &'a [f64],
    classes: usize,
    labels: &'a [i64],
    blank: usize,
}

impl Lattice<'_> {
    fn states(&self) -> usize {
        2 * self.labels.len() + 1
    }

    fn class(&self, state: usize) -> usize {
        if state.is_multiple_of(2) {
            self.blank
        } else {
            self.labels[state / 2] as usize
        }
    }

    /// For each frame and state, the probability of arriving there from the start, or from the
    /// end, without that of the frame itself. Yields also the probability of the whole transcript.
    fn arrivals(&self, from_end: bool) -> Result<(Scratch<f64>, f64)> {
        let (time, states) = (self.frames.len() / self.classes, self.states());
        let mirrored =
            |index: usize, count: usize| if from_end { count - 1 - index } else { index };
        let class = |state: usize| self.class(mirrored(state, states));
        let (mut table, mut reached) = (
            Scratch::new(time.saturating_mul(states))?,
            Scratch::new(states)?,
        );
        reached.fill(NEVER);
        reached[0] = 0.0;
        for frame in (0..time).map(|step| mirrored(step, time)) {
            // Going down, a state reads those before it while they are still of the last frame.
            for state in (0..states).rev() {
                let may_skip = state > 1 && class(state) != class(state - 2);
                let first = state.saturating_sub(1 + usize::from(may_skip));
                let arrival = reached[first..=state].iter().copied().fold(NEVER, either);
                table[frame * states + mirrored(state, states)] = arrival;
                reached[state] = arrival + self.frames[frame * self.classes + class(state)];
            }
        }
        let whole = reached.iter().rev().take(2).copied().fold(NEVER, either);
        Ok((table, whole))
    }

    /// Yields the loss, and fills `gradient` unless that is empty or no path exists.
    fn loss(&self, gradient: &mut [f64]) -> Result<f64> {
        let (before, whole) = self.arrivals(false)?;
        if gradient.is_empty() || whole == NEVER {
            return Ok(-whole);
        }
        let ((after, _), states) = (self.arrivals(true)?, self.states());
        let rows = zip(
            self.frames.chunks(self.classes),
            gradient.chunks_mut(self.classes),
        );
        for (time, (frame, gradient)) in rows.enumerate() {
            for (slope, chance) in zip(&mut *gradient, frame) {
                *slope = chance.exp();
            }
            for state in 0..states {
                let (place, class) = (time * states + state, self.class(state));
                gradient[class] -= (before[place] + frame[class] + after[place] - whole).exp();
            }
        }
        Ok(-whole)
    }
}

/// The losses, and with `differentiate` their gradients.
#[op(internal, primitive)]
fn transcript_losses(
    labels: &Tensor,
    frames: &Tensor,
    label_counts: &Tensor,
    frame_counts: &Tensor,
    blank: i64,
    differentiate: bool,
) -> Result<[Tensor; 2]> {
    let (dtype, [batch, time, classes]) = (frames.float_type("frames")?, frames.dims_of("frames")?);
    labels.expect_dims("labels", &[batch, Dim::UNKNOWN])?;
    label_counts.expect_dims("counts of labels", &[batch])?;
    frame_counts.expect_dims("counts of frames", &[batch])?;
    let wanted = if differentiate { time } else { 0.into() };
    let specs = [
        Spec::new(dtype, [batch]),
        Spec::new(dtype, [batch, wanted, classes]),
    ];
    kernels(specs, |[losses, gradients]| {
        let (width, span, filled) = (
            labels.dim(1)?.get()?,
            (time * classes).get()?,
            (wanted * classes).get()?,
        );
        let (classes, blank) = (classes.get()?, blank_class(blank, classes.get()?)?);
        let (labels, frames) = (labels.values::<i64>()?, frames.values::<f64>()?);
        let (label_counts, frame_counts) = (label_counts.values()?, frame_counts.values()?);
        let (mut losses, mut gradients) =
            (losses.values_mut::<f64>()?, gradients.values_mut::<f64>()?);
        gradients.fill(0.0);
        let mut parts = gradients.chunks_mut(filled.max(1));
        let examples = losses
            .iter_mut()
            .enumerate()
            .map(|loss| (loss, parts.next().unwrap_or_default()));
        threads::each(examples, 64 * span, |((index, loss), gradient)| {
            let labels = in_use(&labels[index * width..][..width], label_counts[index], 1)?;
            if let Some(label) = labels.iter().find(|label| **label as usize >= classes) {
                bail!("wanted labels from 0 to {}, got {label}", classes - 1);
            }
            let frames = in_use(
                &frames[index * span..][..span],
                frame_counts[index],
                classes,
            )?;
            *loss = Lattice {
                frames,
                classes,
                labels,
                blank,
            }
            .loss(gradient)?;
            Ok(())
        })
    })
}

/// A transcript that the frames are too few to spell has an infinite loss.
#[op]
fn ctc_loss(
    labels: &Tensor,
    frames: &Tensor,
    label_counts: &Tensor,
    frame_counts: &Tensor,
    #[default(-1)] blank: i64,
) -> Result<Tensor> {
    transcript_losses(labels, frames, label_counts, frame_counts, blank, false)
        .map(|[losses, _]| losses)
}

/// The gradient for the logits whose `log_softmax` the frames are. It is 0 for an infinite loss.
#[op]
fn ctc_loss_grad(
    labels: &Tensor,
    frames: &Tensor,
    label_counts: &Tensor,
    frame_counts: &Tensor,
    #[default(-1)] blank: i64,
) -> Result<Tensor> {
    transcript_losses(labels, frames, label_counts, frame_counts, blank, true)
        .map(|[_, gradients]| gradients)
}

/// A transcript so far, and the probabilities of its paths that end in a blank and in a label.
struct Beam {
    labels: Vec<usize>,
    in_blank: f64,
    in_label: f64,
}

impl Beam {
    fn total(&self) -> f64 {
        either(self.in_blank, self.in_label)
    }
}

/// Room for [`advanced`]: a score and a rank for each candidate, and the beams before and after.
fn room_to_advance(beams: &[Beam], classes: usize, width: usize) -> Result<Reservation> {
    let candidates = beams.len() * classes;
    let labels: usize = beams.iter().map(|beam| beam.labels.len() + 1).sum();
    // A list of labels that has just grown may have room for twice as many.
    let beam_bytes =
        size_of::<Beam>() + 2 * size_of::<usize>() * labels.div_ceil(beams.len().max(1));
    let mut room = Reservation::new(beams.len() + width.min(candidates), beam_bytes)?;
    room.grow(candidates * size_of::<[f64; 5]>())?;
    Ok(room)
}

/// The `width` likeliest transcripts after one more frame, best first.
fn advanced(beams: &[Beam], frame: &[f64], blank: usize, width: usize) -> Vec<Beam> {
    // A candidate is a beam and a class to append. The blank stands for appending nothing.
    let classes = frame.len();
    let mut in_label = Vec::with_capacity(beams.len() * classes);
    for beam in beams {
        let (total, last) = (beam.total(), beam.labels.last().copied());
        in_label.extend((0..classes).map(|class| match last {
            _ if class == blank => last.map_or(NEVER, |last| beam.in_label + frame[last]),
            Some(last) if class == last => beam.in_blank + frame[class],
            _ => total + frame[class],
        }));
    }
    // An extension that is a beam already joins that beam.
    let places: HashMap<_, _> = zip(beams.iter().map(|beam| &beam.labels[..]), 0..).collect();
    for (place, beam) in beams.iter().enumerate() {
        if let Some((last, stem)) = beam.labels.split_last()
            && let Some(stem) = places.get(stem)
        {
            let extension = std::mem::replace(&mut in_label[stem * classes + last], NEVER);
            let own = &mut in_label[place * classes + blank];
            *own = either(*own, extension);
        }
    }
    let in_blank = |candidate: usize| match candidate % classes == blank {
        true => beams[candidate / classes].total() + frame[blank],
        false => NEVER,
    };
    let scored = |candidate| (either(in_blank(candidate), in_label[candidate]), candidate);
    let mut ranked: Vec<_> = (0..in_label.len()).map(scored).collect();
    ranked.retain(|(score, _)| *score > NEVER);
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let beam = |&(_, candidate): &(f64, usize)| {
        let mut labels = beams[candidate / classes].labels.clone();
        labels.extend(Some(candidate % classes).filter(|class| *class != blank));
        Beam {
            labels,
            in_blank: in_blank(candidate),
            in_label: in_label[candidate],
        }
    };
    ranked.iter().take(width).map(beam).collect()
}

/// The `best` transcripts of each example, padded with zeros, with the logarithms of their
/// probabilities and their lengths. With `normalise`, the frames may be logits.
#[op(primitive)]
fn ctc_beam(
    frames: &Tensor,
    frame_counts: &Tensor,
    #[default(-1)] blank: i64,
    #[default(25)] width: usize,
    #[default(1)] best: usize,
    #[default(false)] normalise: bool,
) -> Result<[Tensor; 3]> {
    let (dtype, [batch, time, classes]) = (frames.float_type("frames")?, frames.dims_of("frames")?);
    frame_counts.expect_dims("counts of frames", &[batch])?;
    ensure!(
        (1..=width).contains(&best),
        "wanted 1 to {width} transcripts, got {best}"
    );
    let specs = [
        Spec::new(frame_counts.dtype(), dims![batch, best, time]),
        Spec::new(dtype, dims![batch, best]),
        Spec::new(frame_counts.dtype(), dims![batch, best]),
    ];
    kernels(specs, |[transcripts, scores, lengths]| {
        let (time, classes) = (time.get()?, classes.get()?);
        let blank = blank_class(blank, classes)?;
        let widest = MOST_CANDIDATES / classes;
        ensure!(
            width <= widest,
            "wanted a beam no wider than {widest}, got {width}"
        );
        let frames = if normalise {
            &frames.log_softmax(-1)?
        } else {
            frames
        };
        let (frames, span) = (frames.values::<f64>()?, time * classes);
        let (mut transcripts, mut lengths) = (
            transcripts.values_mut::<i64>()?,
            lengths.values_mut::<i64>()?,
        );
        let mut scores = scores.values_mut::<f64>()?;
        transcripts.fill(0);
        lengths.fill(0);
        scores.fill(NEVER);
        for (index, &count) in frame_counts.values::<i64>()?.iter().enumerate() {
            let mut beams = vec![Beam {
                labels: Vec::new(),
                in_blank: 0.0,
                in_label: NEVER,
            }];
            for frame in in_use(&frames[index * span..][..span], count, classes)?.chunks(classes) {
                let _room = room_to_advance(&beams, classes, width)?;
                beams = advanced(&beams, frame, blank, width);
            }
            for (beam, place) in zip(&beams, index * best..(index + 1) * best) {
                (scores[place], lengths[place]) = (beam.total(), beam.labels.len() as i64);
                for (target, &label) in zip(&mut transcripts[place * time..], &beam.labels) {
                    *target = label as i64;
                }
            }
        }
        Ok(())
    })
}
