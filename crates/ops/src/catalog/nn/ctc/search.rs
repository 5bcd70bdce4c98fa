//! The beam search for the likeliest transcripts.

use super::{NEVER, blank_class, either, in_use};
use crate::catalog::prelude::*;
use jarosite_base::memory::Reservation;
use std::collections::HashMap;

/// Bounds the memory of a search, whose beams could otherwise multiply with each frame.
const MOST_CANDIDATES: usize = 1 << 24;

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
