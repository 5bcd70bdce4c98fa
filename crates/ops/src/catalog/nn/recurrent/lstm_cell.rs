//! The one LSTM cell behind ND4J's three families of LSTM ops.

use super::time::gates;
use crate::catalog::prelude::*;

/// Where [`Lstm::step`] puts each result. The first two are the state.
pub const HIDDEN: usize = 0;
pub const MEMORY: usize = 1;
pub const INPUT_GATE: usize = 2;
pub const FORGET_GATE: usize = 3;
pub const OUTPUT_GATE: usize = 4;
pub const CANDIDATE: usize = 5;
pub const SQUASHED_MEMORY: usize = 6;

#[derive(Clone, Copy)]
pub enum Activation {
    Tanh,
    Relu,
    Sigmoid,
    Affine(f64, f64),
    LeakyRelu(f64),
    ThresholdedRelu(f64),
    ScaledTanh(f64, f64),
    HardSigmoid,
    Elu(f64),
    Softsign,
    Softplus,
}

impl Activation {
    /// Reads ND4J's code, and takes from `floats` the settings that it calls for.
    pub fn read(code: i64, floats: &mut &[f64]) -> Result<Self> {
        let mut setting = || {
            let missing = || invalid!("wanted a float argument for activation {code}, got no more");
            floats.split_off_first().copied().ok_or_else(missing)
        };
        Ok(match code {
            0 => Self::Tanh,
            1 => Self::Relu,
            2 => Self::Sigmoid,
            3 => Self::Affine(setting()?, setting()?),
            4 => Self::LeakyRelu(setting()?),
            5 => Self::ThresholdedRelu(setting()?),
            6 => Self::ScaledTanh(setting()?, setting()?),
            7 => Self::HardSigmoid,
            8 => Self::Elu(setting()?),
            9 => Self::Softsign,
            10 => Self::Softplus,
            _ => bail!("wanted an activation from 0 to 10, got {code}"),
        })
    }

    pub fn of(self, x: &Tensor) -> Result<Tensor> {
        match self {
            Self::Tanh => x.tanh(),
            Self::Relu => x.relu(0.0),
            Self::Sigmoid => x.sigmoid(),
            Self::Affine(slope, offset) => x.mul(slope)?.add(offset),
            Self::LeakyRelu(slope) => x.leaky_relu(slope),
            Self::ThresholdedRelu(threshold) => x.thresholdedrelu(threshold),
            Self::ScaledTanh(height, slope) => x.mul(slope)?.tanh()?.mul(height),
            Self::HardSigmoid => x.hardsigmoid(),
            Self::Elu(alpha) => x.elu(alpha),
            Self::Softsign => x.softsign(),
            Self::Softplus => x.softplus(),
        }
    }
}

/// What a cell does besides its weights.
#[derive(Clone, Copy)]
pub struct Settings {
    /// For the gates, for the candidate, and for the memory on its way out.
    pub activations: [Activation; 3],
    /// Bounds the memory, if it is positive.
    pub clip: f64,
    pub forget_bias: f64,
    /// The weights are for the input gate, the forget gate, the candidate and the output gate.
    /// This swaps the middle two.
    pub is_candidate_second: bool,
}

impl Settings {
    pub const USUAL: Self = Self {
        activations: [Activation::Sigmoid, Activation::Tanh, Activation::Tanh],
        clip: 0.0,
        forget_bias: 0.0,
        is_candidate_second: false,
    };
}

pub struct Lstm {
    recurrent: Tensor,
    /// For the input, forget and output gates.
    peepholes: Option<[Tensor; 3]>,
    settings: Settings,
}

impl Lstm {
    /// A cell for states shaped like these. The three peepholes come end to end.
    pub fn new(
        [hidden, memory]: [&Tensor; 2],
        recurrent: &Tensor,
        peepholes: Option<&Tensor>,
        settings: Settings,
    ) -> Result<Self> {
        let units = memory.dim(-1)?;
        recurrent.expect_dims("recurrent weights", &[hidden.dim(-1)?, units * 4])?;
        let peepholes = peepholes.map(|all| {
            all.expect_dims("peepholes", &[units * 3])?;
            gates(all)
        });
        Ok(Self {
            recurrent: recurrent.clone(),
            peepholes: peepholes.transpose()?,
            settings,
        })
    }

    /// One step, from an input that has been through its weights and bias.
    pub fn step(
        &self,
        projected: &Tensor,
        hidden: &Tensor,
        memory: &Tensor,
    ) -> Result<Vec<Tensor>> {
        let Settings {
            activations: [gate, inward, outward],
            clip,
            forget_bias,
            is_candidate_second,
        } = self.settings;
        let opened = |which: usize, sum: Tensor, memory: &Tensor| match &self.peepholes {
            Some(peepholes) => gate.of(&sum.add(memory.mul(&peepholes[which]))?),
            None => gate.of(&sum),
        };
        let mut sums = gates(&projected.add(hidden.mmul(&self.recurrent))?)?;
        if is_candidate_second {
            sums.swap(1, 2);
        }
        let [input, mut forget, candidate, output] = sums;
        if forget_bias != 0.0 {
            forget = forget.add(forget_bias)?;
        }
        let (input, forget) = (opened(0, input, memory)?, opened(1, forget, memory)?);
        let candidate = inward.of(&candidate)?;
        let memory = clipped(forget.mul(memory)?.add(input.mul(&candidate))?, clip)?;
        let (output, squashed) = (opened(2, output, &memory)?, outward.of(&memory)?);
        let hidden = output.mul(&squashed)?;
        Ok(vec![
            hidden, memory, input, forget, output, candidate, squashed,
        ])
    }
}

/// Bounds the magnitude of x, if the bound is positive.
pub fn clipped(x: Tensor, bound: f64) -> Result<Tensor> {
    if bound > 0.0 {
        x.clamp(-bound, bound)
    } else {
        Ok(x)
    }
}
