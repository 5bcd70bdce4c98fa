//! Colours, boxes, resizing and patches of images.

use super::{Call, Catalog};
use jarosite_base::{DType, Dim, Result, bail, ensure};
use jarosite_ops::Tensor;
use jarosite_ops::catalog::shape::describe::counted;
use jarosite_ops::catalog::shape::zeros;

pub fn declare(ops: &mut Catalog) {
    pixels(ops);
    boxes(ops);
}

fn is_same(x: Call) -> Result<u8> {
    match &*x.text("padding") {
        "SAME" => Ok(1),
        "VALID" => Ok(0),
        other => bail!("wanted the padding SAME or VALID, got `{other}`"),
    }
}

/// An attribute's entries for rows and columns, as a mapping has them.
fn plane(x: Call, name: &str) -> Result<String> {
    match x.ints(name)[..] {
        [1, rows, columns, 1] if rows > 0 && columns > 0 => Ok(format!("{rows},{columns}")),
        ref other => bail!("wanted [1, rows, columns, 1] for `{name}`, got {other:?}"),
    }
}

/// Runs a mapping on images as floats, which the result is for any type.
fn resampled(x: Call, mapping: &str) -> Result<Tensor> {
    x[0].dims_of::<4>("images")?;
    x.apply(mapping, &[&[x[0].to(DType::F32)?], &x.inputs[1..]].concat())
}

fn pixels(ops: &mut Catalog) {
    ops.forward(
        "images: T -> output: T; T: real = float",
        "RGBToHSV=rgb_to_hsv | HSVToRGB=hsv_to_rgb",
    );
    ops.forward(
        "images: T, amount: float -> output: T; T: real = float",
        "AdjustContrastv2=adjust_contrast_v2 | AdjustHue=adjust_hue | AdjustSaturation=adjust_saturation",
    );
    ops.one(
        "ResizeArea",
        "images: T, size: int32 -> resized_images: float; T: number, align_corners: bool = false",
        |x| resampled(x, "resize_area b=align_corners"),
    );
    ops.one(
        "ResizeBicubic",
        "images: T, size: int32 -> resized_images: float; T: number, align_corners: bool = false, \
         half_pixel_centers: bool = false",
        |x| resampled(x, "resize_bicubic b=align_corners,half_pixel_centers"),
    );
    ops.many(
        "ExtractImagePatches",
        "images: T -> patches: T; ksizes: [int], strides: [int], rates: [int], T: number, padding: string",
        |x| {
            let [sizes, strides, rates] = ["ksizes", "strides", "rates"].map(|name| plane(x, name));
            x.forward(&format!("extract_image_patches i={},{},{},{}", sizes?, strides?, rates?, is_same(x)?))
        },
    );
    ops.many(
        "Dilation2D",
        "input: T, filter: T -> output: T; T: real, strides: [int], rates: [int], padding: string",
        |x| {
            let (rates, strides) = (plane(x, "rates")?, plane(x, "strides")?);
            x.forward(&format!(
                "dilation2d i={},1,{rates},1,1,{strides},1",
                is_same(x)?
            ))
        },
    );
}

/// The positions of the boxes that are kept, their scores, and how many there are.
fn suppressed(x: Call) -> Result<[Tensor; 3]> {
    let kept = x.apply("non_max_suppression_v3", &x.inputs[..5])?;
    let (scores, count) = (x[1].take(&kept, 0)?, kept.count().get()?);
    let missing = match x.flag("pad_to_max_output_size") {
        true => Dim::checked(x[2].item::<i64>("the most boxes")? - count as i64)?,
        false => Dim::from(0),
    };
    let padded = |all: Tensor| all.padded(0, [0.into(), missing], &zeros(all.dtype(), [])?);
    Ok([padded(kept)?, padded(scores)?, counted(count.into())?])
}

fn boxes(ops: &mut Catalog) {
    ops.one(
        "CropAndResize",
        "image: T, boxes: float, box_ind: int32, crop_size: int32 -> crops: float; T: number, \
         method: string = bilinear, extrapolation_value: float = 0",
        |x| match &*x.text("method") {
            "bilinear" => resampled(x, "crop_and_resize i=0 t=extrapolation_value"),
            "nearest" => resampled(x, "crop_and_resize i=1 t=extrapolation_value"),
            other => bail!("wanted the method bilinear or nearest, got `{other}`"),
        },
    );
    ops.forward(
        "images: T, boxes: float, colors: float -> output: T; T: real = float",
        "DrawBoundingBoxesV2=draw_bounding_boxes",
    );
    ops.forward(
        "boxes: float, scores: float, max_output_size: int32 -> selected_indices: int32; iou_threshold: float = 0.5",
        "NonMaxSuppression=non_max_suppression_v3 t=iou_threshold",
    );
    ops.forward(
        "boxes: T, scores: T, max_output_size: int32, iou_threshold: T_threshold -> selected_indices: int32; \
         T: real = float, +T_threshold: real = float",
        "NonMaxSuppressionV2=non_max_suppression_v3",
    );
    ops.forward(
        "boxes: T, scores: T, max_output_size: int32, iou_threshold: T_threshold, score_threshold: T_threshold \
         -> selected_indices: int32; T: real = float, +T_threshold: real = float",
        "NonMaxSuppressionV3=non_max_suppression_v3",
    );
    ops.many(
        "NonMaxSuppressionV4",
        "boxes: T, scores: T, max_output_size: int32, iou_threshold: T_threshold, score_threshold: T_threshold \
         -> selected_indices: int32, valid_outputs: int32; T: real = float, +T_threshold: real = float, \
         pad_to_max_output_size: bool = false",
        |x| suppressed(x).map(|[kept, _, count]| vec![kept, count]),
    );
    ops.many(
        "NonMaxSuppressionV5",
        "boxes: T, scores: T, max_output_size: int32, iou_threshold: T, score_threshold: T, soft_nms_sigma: T \
         -> selected_indices: int32, selected_scores: T, valid_outputs: int32; T: real = float, \
         pad_to_max_output_size: bool = false",
        |x| {
            let sigma: f64 = x[5].item("sigma")?;
            ensure!(sigma == 0.0, "wanted hard suppression, with a sigma of 0, got {sigma}");
            suppressed(x).map(Vec::from)
        },
    );
}
