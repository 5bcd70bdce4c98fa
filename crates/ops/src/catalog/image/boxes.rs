//! Ops on bounding boxes. A box is its top, left, bottom and right.

use crate::catalog::prelude::*;

/// TensorFlow's colours for boxes, as RGBA.
const PALETTE: [[f32; 4]; 10] = [
    [1.0, 1.0, 0.0, 1.0],
    [0.0, 0.0, 1.0, 1.0],
    [1.0, 0.0, 0.0, 1.0],
    [0.0, 1.0, 0.0, 1.0],
    [0.5, 0.0, 0.5, 1.0],
    [0.5, 0.5, 0.0, 1.0],
    [0.5, 0.0, 0.0, 1.0],
    [0.0, 0.0, 0.5, 1.0],
    [0.0, 1.0, 1.0, 1.0],
    [1.0, 0.0, 1.0, 1.0],
];

/// Outlines boxes, given as fractions of their image, in each of the colours in turn.
#[op(primitive)]
fn draw_bounding_boxes(images: &Tensor, boxes: &Tensor, colors: Option<&Tensor>) -> Result<Tensor> {
    let [batch, height, width, channels] = images.dims_of("images")?;
    boxes.expect_dims("boxes", &dims![batch, Dim::UNKNOWN, 4])?;
    let colors = match colors {
        Some(colors) if colors.count() != 0 => colors.clone(),
        _ if channels == 1 => full(DType::F32, dims![1, 1], 1.0)?,
        _ => Tensor::from_values(&[PALETTE.len(), 4], PALETTE.as_flattened())?,
    };
    let [color_count, _] = colors.dims_of("colours")?;
    let colors = colors.narrowed(1, 0, channels)?;
    kernel(images.spec(), |output| {
        output.assign(images.array()?)?;
        let (per_image, sizes) = (boxes.sizes()?[1], [height.get()?, width.get()?]);
        for (index, sides) in boxes.values::<f32>()?.chunks(4).enumerate() {
            let color = colors.at(0, index % per_image % color_count.get()?)?;
            output.through(
                |all| all.sliced(0, index / per_image, 1, 1),
                |image| outline(image, sizes, sides, color.array()?),
            )?;
        }
        Ok(())
    })
}

/// Draws the parts of a box's four sides that lie within the image.
fn outline(image: &mut Output, sizes: [usize; 2], sides: &[f32], color: &Array) -> Result<()> {
    let [top, left, bottom, right] =
        [0, 1, 2, 3].map(|side| (sides[side] * (sizes[side % 2] as f32 - 1.0)) as i64);
    if top > bottom || left > right {
        return Ok(());
    }
    let visible = |[first, last]: [i64; 2], size: usize| {
        first.max(0) as usize..last.saturating_add(1).clamp(0, size as i64) as usize
    };
    for (rows, cols) in [
        ([top, top], [left, right]),
        ([bottom, bottom], [left, right]),
        ([top, bottom], [left, left]),
        ([top, bottom], [right, right]),
    ] {
        let (rows, cols) = (visible(rows, sizes[0]), visible(cols, sizes[1]));
        if !rows.is_empty() && !cols.is_empty() {
            image.through(
                |image| {
                    image
                        .sliced(1, rows.start, rows.len(), 1)?
                        .sliced(2, cols.start, cols.len(), 1)
                },
                |line| line.assign(color),
            )?;
        }
    }
    Ok(())
}

/// The area that two boxes share, over the area that they cover. Opposite sides may be swapped.
fn intersection_over_union(a: &[f64], b: &[f64]) -> f64 {
    let span = |sides: &[f64], axis: usize| {
        (
            sides[axis].min(sides[axis + 2]),
            sides[axis].max(sides[axis + 2]),
        )
    };
    let shared = |a: &[f64], b: &[f64]| {
        let length = |axis| {
            let (a, b) = (span(a, axis), span(b, axis));
            (a.1.min(b.1) - a.0.max(b.0)).max(0.0)
        };
        length(0) * length(1)
    };
    match shared(a, b) {
        0.0 => 0.0,
        both => both / (shared(a, a) + shared(b, b) - both),
    }
}

/// Goes through the eligible boxes from the best score down, and keeps up to `most` of them: each
/// that `clashes` with none that was kept before.
fn survivors(
    scores: &Tensor,
    is_eligible: &Tensor,
    most: i64,
    clashes: impl Fn(usize, usize) -> bool,
) -> Result<Tensor> {
    let (order, is_eligible) = (
        scores.argsort(true)?.values::<i64>()?,
        is_eligible.values::<Bool>()?,
    );
    let (mut kept, mut count) = (Scratch::<i64>::new(order.len())?, 0);
    for &candidate in order
        .iter()
        .filter(|&&index| is_eligible[index as usize].get())
    {
        if count as i64 >= most {
            break;
        }
        if !kept[..count]
            .iter()
            .any(|&other| clashes(candidate as usize, other as usize))
        {
            kept[count] = candidate;
            count += 1;
        }
    }
    Tensor::vector(DType::I32, &kept[..count])
}

fn surviving_boxes(
    boxes: &Tensor,
    scores: &Tensor,
    is_eligible: &Tensor,
    most: i64,
    limit: f64,
) -> Result<Tensor> {
    ensure!(
        (0.0..=1.0).contains(&limit),
        "wanted an overlap from 0 to 1, got {limit}"
    );
    let [count] = scores.dims_of("scores")?;
    boxes.expect_dims("boxes", &dims![count, 4])?;
    let boxes = boxes.values::<f64>()?;
    survivors(scores, is_eligible, most, |a, b| {
        intersection_over_union(&boxes[4 * a..], &boxes[4 * b..]) > limit
    })
}

/// The positions of the best boxes that do not overlap too much.
#[op(grad = [])]
fn non_max_suppression(
    boxes: &Tensor,
    scores: &Tensor,
    most: Setting<i64>,
    #[default(Setting(0.5))] most_overlap: Setting<f64>,
    #[default(Setting(f64::NEG_INFINITY))] least_score: Setting<f64>,
) -> Result<Tensor> {
    surviving_boxes(
        boxes,
        scores,
        &scores.ge(least_score.0)?,
        most.0,
        most_overlap.0,
    )
}

/// As `non_max_suppression`, but a score must be above the threshold.
#[op(grad = [])]
fn non_max_suppression_v3(
    boxes: &Tensor,
    scores: &Tensor,
    most: Setting<i64>,
    #[default(Setting(0.5))] most_overlap: Setting<f64>,
    #[default(Setting(f64::NEG_INFINITY))] threshold: Setting<f64>,
) -> Result<Tensor> {
    surviving_boxes(
        boxes,
        scores,
        &scores.gt(threshold.0)?,
        most.0,
        most_overlap.0,
    )
}

/// Takes the overlap of each pair of boxes in place of the boxes.
#[op(grad = [])]
fn non_max_suppression_overlaps(
    overlaps: &Tensor,
    scores: &Tensor,
    most: Setting<i64>,
    #[default(Setting(0.5))] most_overlap: Setting<f64>,
    #[default(Setting(f64::NEG_INFINITY))] threshold: Setting<f64>,
) -> Result<Tensor> {
    let [count] = scores.dims_of("scores")?;
    overlaps.expect_dims("overlaps", &[count, count])?;
    let (overlaps, count) = (overlaps.values::<f64>()?, count.get()?);
    survivors(scores, &scores.gt(threshold.0)?, most.0, |a, b| {
        overlaps[a * count + b] > most_overlap.0
    })
}
