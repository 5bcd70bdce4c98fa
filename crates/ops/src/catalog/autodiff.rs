//! Reverse-mode gradients of any composition of ops, and the `_bp` ops derived from them.

use super::prelude::*;
use crate::op::{Args, Effect, Node, Op, Outputs, Recording, find, is_only_recording, trace};
use jarosite_base::Error;
use std::collections::{HashMap, HashSet};

/// For smaller inputs, a forward step costs less than recording it.
const WORTH_PRUNING: usize = 4096;

/// The gradient of each input, given those of the outputs of `body`.
///
/// A seed may be anything that reshapes or broadcasts to its output. An input that no gradient
/// reaches gets zeros.
pub fn gradients(
    inputs: &[Tensor],
    seeds: &[Tensor],
    body: impl Fn(&[Tensor]) -> Result<Vec<Tensor>>,
) -> Result<Vec<Tensor>> {
    let is_large = |x: &Tensor| {
        x.count()
            .known()
            .is_some_and(|count| count >= WORTH_PRUNING)
    };
    if !is_only_recording() && inputs.iter().any(is_large) {
        // Recording first drops the forward steps that no gradient rule reads.
        match Recording::new(inputs, |inputs| {
            forward_and_back(inputs, Some(seeds), &mut &body)
        }) {
            Ok(recording) if recording.is_sized() => return recording.replay(inputs),
            Ok(_) | Err(Error::Unknown) => {}
            Err(error) => return Err(error),
        }
    }
    forward_and_back(inputs, Some(seeds), &mut &body)
}

/// The gradient of the sum of all elements of the outputs of `body`, which runs exactly once.
pub fn summed_gradients(
    inputs: &[Tensor],
    mut body: impl FnMut(&[Tensor]) -> Result<Vec<Tensor>>,
) -> Result<Vec<Tensor>> {
    forward_and_back(inputs, None, &mut body)
}

type Body<'a> = dyn FnMut(&[Tensor]) -> Result<Vec<Tensor>> + 'a;

/// Without seeds, each is 1.
fn forward_and_back(
    inputs: &[Tensor],
    seeds: Option<&[Tensor]>,
    body: &mut Body,
) -> Result<Vec<Tensor>> {
    let ((leaves, outputs), nodes) = trace(|| {
        let leaves = inputs
            .iter()
            .map(Tensor::identity)
            .collect::<Result<Vec<_>>>()?;
        let outputs = body(&leaves)?;
        Ok((leaves, outputs))
    })?;
    let ones = || outputs.iter().map(|output| 1.0.beside(output)).collect();
    let seeds: Vec<_> = seeds.map_or_else(ones, |given| Ok(given.to_vec()))?;
    let (wanted, given) = (outputs.len(), seeds.len());
    ensure!(
        wanted == given,
        "wanted {wanted} gradients of outputs, got {given}"
    );

    let mut flow = Flow::from_leaves(&leaves, &nodes);
    for (output, seed) in zip(&outputs, &seeds) {
        flow.add(output, seed_for(output, seed)?)?;
    }
    for node in nodes[leaves.len()..].iter().rev() {
        flow.pass_through(node)?;
    }
    leaves.iter().map(|leaf| flow.take(leaf)).collect()
}

fn seed_for(output: &Tensor, seed: &Tensor) -> Result<Tensor> {
    if Dim::all_agree(seed.dims(), output.dims()) {
        Ok(seed.clone())
    } else if seed.count().agrees(output.count()) {
        seed.reshaped_like(output)
    } else {
        seed.broadcast_like(output)
    }
}

/// The gradients that have reached each tensor so far.
struct Flow {
    /// The float tensors that depend on a leaf.
    varying: HashSet<u64>,
    gradients: HashMap<u64, Tensor>,
}

impl Flow {
    fn from_leaves(leaves: &[Tensor], nodes: &[Node]) -> Self {
        let floats = |tensors: &[Tensor]| -> Vec<u64> {
            tensors
                .iter()
                .filter(|x| x.dtype().is_float())
                .map(|x| x.id)
                .collect()
        };
        let mut varying = HashSet::from_iter(floats(leaves));
        for node in nodes {
            if node
                .args
                .inputs
                .iter()
                .any(|input| varying.contains(&input.id))
            {
                varying.extend(floats(&node.outputs));
            }
        }
        Self {
            varying,
            gradients: HashMap::new(),
        }
    }

    fn add(&mut self, tensor: &Tensor, gradient: Tensor) -> Result<()> {
        if self.varying.contains(&tensor.id) {
            let is_shaped = Dim::all_same(gradient.dims(), tensor.dims());
            let gradient = if is_shaped {
                gradient
            } else {
                gradient.sum_like(tensor)?
            };
            let mut total = gradient.to(tensor.dtype())?;
            if let Some(earlier) = self.gradients.get(&tensor.id) {
                total = earlier.add(total)?;
            }
            self.gradients.insert(tensor.id, total);
        }
        Ok(())
    }

    fn take(&mut self, tensor: &Tensor) -> Result<Tensor> {
        self.gradients
            .remove(&tensor.id)
            .map_or_else(|| tensor.zeros_like(), Ok)
    }

    fn pass_through(&mut self, node: &Node) -> Result<()> {
        if !node
            .outputs
            .iter()
            .any(|output| self.gradients.contains_key(&output.id))
        {
            return Ok(());
        }
        let rule = node
            .op
            .gradient
            .ok_or_else(|| Error::Unsupported(format!("{} has no gradient", node.op.name)))?;
        let gradients = &node
            .outputs
            .iter()
            .map(|output| self.take(output))
            .collect::<Result<Vec<_>>>()?;
        let wanted: Vec<_> = node
            .args
            .inputs
            .iter()
            .map(|x| self.varying.contains(&x.id))
            .collect();
        for (input, gradient) in zip(
            &node.args.inputs,
            rule(&Backward {
                node,
                gradients,
                wanted: &wanted,
            })?,
        ) {
            gradient.map_or(Ok(()), |gradient| self.add(input, gradient))?;
        }
        Ok(())
    }
}

/// The body of a derived `_bp` op.
///
/// Its inputs are those of `forward`, with the outputs' gradients as the last float ones: ND4J
/// sends axes before or after them. It yields a gradient for each float input of `forward`.
pub(crate) fn backprop(forward: &'static Op, args: Args) -> Result<Outputs> {
    let (count, given) = (forward.outputs.unwrap_or(1), args.inputs.len());
    let last_float = args
        .inputs
        .iter()
        .rposition(|input| input.dtype().is_float());
    let end = last_float
        .filter(|last| *last >= count)
        .map_or(given, |last| last + 1);
    ensure!(
        end > count,
        "wanted the inputs of {} and then {count} gradients, got {given} inputs",
        forward.name
    );
    let mut inputs = args.inputs.to_vec();
    let seeds: Vec<_> = inputs.drain(end - count..end).collect();
    let mut all = gradients(&inputs, &seeds, |inputs| {
        Ok((forward.body)(Args { inputs, ..args })?.into_vec())
    })?;
    if inputs[0].dtype().is_float() {
        all.retain(|gradient| gradient.dtype().is_float());
    }
    Ok(all.into())
}

/// The gradient of each input of any op. The last inputs are the gradients of its outputs.
///
/// The integers are the number of those, the letters of the op's name, a 0, and the op's own.
#[op(internal)]
fn gradient_of(
    inputs: &[Tensor],
    outputs: usize,
    ints: &[i64],
    floats: &[f64],
    bools: &[bool],
    dtype: Option<DType>,
) -> Result<Vec<Tensor>> {
    let letters = ints.iter().take_while(|letter| **letter != 0);
    let name: String = letters
        .clone()
        .map(|&letter| char::from(letter as u8))
        .collect();
    let is_repeatable = |op: &&Op| op.effect() == Effect::Pure && !op.changes_inputs;
    let (Some(op), Some(ints)) = (
        find(&name).filter(is_repeatable),
        ints.get(letters.count() + 1..),
    ) else {
        bail!("wanted the name of an op that can be repeated, got {name:?}");
    };
    let count = inputs.len().checked_sub(outputs);
    let missing = || invalid!("wanted {outputs} gradients, got {} inputs", inputs.len());
    let (inputs, seeds) = inputs.split_at(count.ok_or_else(missing)?);
    gradients(inputs, seeds, |inputs| {
        let dtypes = dtype.as_slice();
        Ok(op
            .call(Args {
                inputs,
                ints,
                floats,
                bools,
                dtypes,
            })?
            .into_vec())
    })
}
