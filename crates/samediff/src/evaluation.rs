//! Runs a program by calling its ops in turn, which is what lets a tape record them.

use crate::draws::blank;
use crate::translation::paired;
use crate::words::{Form, Operand, Source, Step, Work};
use jarosite_base::{Error, Result, ensure, invalid};
use jarosite_compiler::dataflow::Kind;
use jarosite_ops::Tensor;
use jarosite_ops::catalog::summed_gradients;
use jarosite_ops::op::{Args, Op};
use std::iter::zip;

/// By their numbers. One on a branch that was not taken is `None`.
type Values = Vec<Option<Tensor>>;

pub struct Evaluation {
    pub source: Source,
    pub labels: Vec<String>,
}

impl Evaluation {
    /// The inputs need no values.
    pub fn results(&self, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
        let (wanted, given) = (self.source.inputs.len(), inputs.len());
        ensure!(wanted == given, "wanted {wanted} inputs, got {given}");
        let (steps, mut next) = (&self.source.steps, 0);
        let mut values: Values = inputs.iter().cloned().map(Some).collect();
        let is_turn = |step: &Step| matches!(step.work, Work::Gradients(_));
        if let Some(turn) = steps.iter().position(is_turn) {
            self.differentiate(turn, &mut values)?;
            next = turn + 1;
        }
        self.run(next..steps.len(), &mut values)?;
        let result = |&number: &usize| alive(&values, number);
        self.source.results.iter().map(result).collect()
    }

    /// Runs the steps up to the one that takes gradients, and that one.
    fn differentiate(&self, turn: usize, values: &mut Values) -> Result<()> {
        let step = &self.source.steps[turn];
        let number = |operand: &Operand| match operand {
            Operand::Value(number) => Ok(*number),
            Operand::Scalar(_) => Err(invalid!("wanted a loss or a weight, got a scalar")),
        };
        let numbers = step.operands.iter().map(number);
        let numbers = numbers.collect::<Result<Vec<_>>>()?;
        let Some((losses, weights)) = (match step.work {
            Work::Gradients(losses) => numbers.split_at_checked(losses),
            _ => None,
        }) else {
            return Err(invalid!("wanted losses and then weights"));
        };
        let leaves = weights.iter().map(|&number| alive(values, number));
        let gradients = summed_gradients(&leaves.collect::<Result<Vec<_>>>()?, |leaves| {
            for (&number, leaf) in zip(weights, leaves) {
                values[number] = Some(leaf.clone());
            }
            self.run(0..turn, values)?;
            losses.iter().map(|&loss| alive(values, loss)).collect()
        })?;
        values.extend(gradients.into_iter().map(Some));
        Ok(())
    }

    fn run(&self, steps: std::ops::Range<usize>, values: &mut Values) -> Result<()> {
        for index in steps {
            let outputs = outputs_of(&self.source.steps[index], values);
            values.extend(outputs.map_err(|error| match self.labels.get(index) {
                Some(label) => error.within(label),
                None => error,
            })?);
        }
        Ok(())
    }
}

fn value(values: &Values, number: usize) -> Result<Option<Tensor>> {
    let found = values.get(number).cloned();
    found.ok_or_else(|| invalid!("there is no value {number}"))
}

fn alive(values: &Values, number: usize) -> Result<Tensor> {
    value(values, number)?
        .ok_or_else(|| invalid!("wanted a value, got a branch that was not taken"))
}

fn outputs_of(step: &Step, values: &Values) -> Result<Values> {
    let operand = |operand: &Operand| match operand {
        Operand::Value(number) => value(values, *number),
        Operand::Scalar(scalar) => Ok(Some(scalar.clone())),
    };
    let given = step.operands.iter().map(operand);
    let given = given.collect::<Result<Values>>()?;
    let is_reached = |&control: &usize| matches!(values.get(control), Some(Some(_)));
    let inputs = given.iter().cloned().collect::<Option<Vec<_>>>();
    let inputs = inputs.filter(|_| step.controls.iter().all(is_reached));
    let mut outputs = match (&step.work, inputs) {
        (Work::Steer(Kind::Merge), _) => vec![given.into_iter().flatten().next()],
        (_, None) => Vec::new(),
        (Work::Steer(Kind::Pass), _) => given,
        (Work::Steer(Kind::Switch), Some(inputs)) => {
            let holds = inputs[1].item::<f64>("the predicate")? != 0.0;
            let side = |is_taken: bool| is_taken.then(|| inputs[0].clone());
            vec![side(!holds), side(holds)]
        }
        (&Work::Op(op, form), Some(inputs)) => call(op, form, step, inputs)?,
        _ => {
            return Err(Error::Unsupported(
                "loops and lists have no gradient".into(),
            ));
        }
    };
    outputs.resize(step.outputs.len(), None);
    Ok(outputs)
}

fn call(op: &Op, form: Form, step: &Step, mut inputs: Vec<Tensor>) -> Result<Values> {
    let mut args = step.args.borrowed();
    match form {
        Form::Plain => {}
        Form::Pair => inputs[1] = paired(&inputs[0], &inputs[1])?,
        Form::Fill => {
            let dtype = step.outputs.first().copied().flatten();
            inputs.insert(0, blank(inputs.first(), dtype, args.ints)?);
            args.ints = &[];
        }
    }
    let inputs = &inputs;
    let outputs = op.call(Args { inputs, ..args })?;
    let (wanted, made) = (step.outputs.len(), outputs.len());
    ensure!(made == wanted, "wanted {wanted} outputs, got {made}");
    let typed = |(output, dtype): (Tensor, &Option<_>)| match *dtype {
        Some(dtype) if dtype != output.dtype() => output.to(dtype).map(Some),
        _ => Ok(Some(output)),
    };
    zip(outputs, &step.outputs).map(typed).collect()
}
