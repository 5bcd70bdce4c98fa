//! The ops of `com.microsoft` that ONNX Runtime's optimiser and quantiser write into models.

mod attention;
mod integers;
mod norms;

use super::Catalog;
use super::convolution::convolution;
use super::elementwise::{gemm, hard_sigmoid, scaled_product};
use crate::call::{Call, unsupported};
use jarosite_base::Result;
use jarosite_ops::Tensor;

pub fn declare(ops: &mut Catalog) {
    ops.one("com.microsoft.Gelu", "1", |x| x[0].exact_gelu());
    ops.one("com.microsoft.BiasGelu", "2", |x| {
        x[0].add(&x[1])?.exact_gelu()
    });
    ops.one("com.microsoft.FastGelu", "1-2", |x| {
        plus(x[0].clone(), x.optional(1))?.precise_gelu()
    });
    ops.one("com.microsoft.QuickGelu", "1 alpha", |x| {
        x[0].mul(x[0].mul(x.float("alpha", 1.702)?)?.sigmoid())
    });
    ops.one(
        "com.microsoft.FusedMatMul",
        "2 alpha transA transB transBatchA transBatchB",
        |x| {
            let side = |input: usize, name| {
                if x.flag(name, false)? {
                    x[input].moved(0, -2)
                } else {
                    Ok(x[input].clone())
                }
            };
            scaled_product(x, &side(0, "transBatchA")?, &side(1, "transBatchB")?)
        },
    );
    let convolving = "2-4 auto_pad dilations group kernel_shape pads strides activation \
                      activation_params";
    ops.one("com.microsoft.FusedConv", convolving, |x| {
        let sums = convolution(x, &x[0], &x[1], x.optional(2))?;
        let given = x.maybe_floats("activation_params")?.unwrap_or_default();
        let settings = [0, 1].map(|nth| given.get(nth).copied().map(f64::from));
        activated(x, plus(sums, x.optional(3))?, settings)
    });
    let multiplying = "2-3 alpha beta transA transB activation activation_alpha activation_beta";
    ops.one("com.microsoft.FusedGemm", multiplying, |x| {
        let [alpha, beta] = ["activation_alpha", "activation_beta"].map(|own| x.maybe_float(own));
        activated(x, gemm(x)?, [alpha?, beta?])
    });
    attention::declare(ops);
    integers::declare(ops);
    norms::declare(ops);
}

fn plus(x: Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
    bias.into_iter().try_fold(x, |x, bias| x.add(bias))
}

fn activated(x: &Call, sums: Tensor, [first, second]: [Option<f64>; 2]) -> Result<Tensor> {
    match x.text("activation", "")? {
        "" => Ok(sums),
        "Relu" => sums.relu(0.0),
        "Tanh" => sums.tanh(),
        "Sigmoid" => sums.sigmoid(),
        "Softplus" => sums.softplus(),
        "Softsign" => sums.softsign(),
        "Elu" => sums.elu(first.unwrap_or(1.0)),
        "LeakyRelu" => sums.leaky_relu(first.unwrap_or(0.01)),
        "HardSigmoid" => hard_sigmoid(&sums, first.unwrap_or(0.2), second.unwrap_or(0.5)),
        "Clip" => sums.clamp(
            first.unwrap_or(f64::NEG_INFINITY),
            second.unwrap_or(f64::INFINITY),
        ),
        other => Err(unsupported(format_args!("the activation `{other}`"))),
    }
}

fn refuse_unless(is_plain: bool, what: &str) -> Result<()> {
    is_plain.then_some(()).ok_or_else(|| unsupported(what))
}
