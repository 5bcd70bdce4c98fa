//! The loss of a transcript, by sums over all the paths that spell it.

use super::{NEVER, blank_class, either, in_use};
use crate::catalog::prelude::*;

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
