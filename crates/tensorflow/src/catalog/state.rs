//! Placeholders, control flow, variables and lists.

use super::array::gather;
use super::{Call, Catalog, Flow};
use crate::tensor_array::ArrayOp;
use jarosite_base::{DType, Result, ensure};
use jarosite_compiler::actions::ListOp;
use jarosite_ops::Tensor;
use jarosite_ops::op::is_dry_run;

pub fn declare(ops: &mut Catalog) {
    control(ops);
    variables(ops);
    lists(ops);
    arrays(ops);
}

/// A condition that is false from the start fails a run, and not the building of the graph.
fn assert(x: Call) -> Result<Vec<Tensor>> {
    let holds = x[0].item::<u8>("the condition")? != 0;
    if !holds && is_dry_run() {
        return Err(jarosite_base::Error::Unknown);
    }
    ensure!(holds, "the assertion failed");
    Ok(Vec::new())
}

/// A scalar holds unless it is zero or the empty string, and any other tensor unless it is empty.
fn to_bool(x: Call) -> Result<Tensor> {
    match (x[0].rank(), x[0].dtype()) {
        (0, DType::Bool) => Ok(x[0].clone()),
        (0, DType::Utf8) => x[0].reinterpreted(DType::U64)?.ne(0.0),
        (0, _) => x[0].ne(0.0),
        _ => Tensor::scalar(DType::Bool, u8::from(x[0].count().get()? > 0)),
    }
}

fn control(ops: &mut Catalog) {
    ops.one("ToBool", "input: T -> output: bool; T: any", to_bool);
    ops.flow(
        "Placeholder",
        "-> output: dtype; dtype: any, shape: shape =",
        Flow::Placeholder,
    );
    ops.flow(
        "PlaceholderWithDefault",
        "input: dtype -> output: dtype; dtype: any, shape: shape",
        Flow::Pass,
    );
    ops.flow(
        "Identity Snapshot",
        "input: T -> output: T; T: any",
        Flow::Pass,
    );
    ops.flow("IdentityN", "input: T -> output: T; T: [any]", Flow::Pass);
    ops.flow("NoOp", "->", Flow::Pass);
    ops.forward(
        "input: T -> output: T; T: any",
        "StopGradient=stop_gradient",
    );
    ops.many(
        "Assert",
        "condition: bool, data: T ->; T: [any], summarize: int = 3",
        assert,
    );
    ops.flow(
        "Switch",
        "data: T, pred: bool -> output_false: T, output_true: T; T: any",
        Flow::Switch,
    );
    ops.flow(
        "Merge",
        "inputs: N*T -> output: T, value_index: int32; T: any, N: int",
        Flow::Merge,
    );
    ops.flow("Enter", "data: T -> output: T; T: any, frame_name: string, is_constant: bool = false, parallel_iterations: int = 10", Flow::Enter);
    ops.flow("Exit", "data: T -> output: T; T: any", Flow::Exit);
    ops.flow(
        "NextIteration",
        "data: T -> output: T; T: any",
        Flow::NextIteration,
    );
    ops.flow("LoopCond", "input: bool -> output: bool", Flow::Pass);
}

fn shifted(x: Call, shift: &Tensor, sign: f64) -> Result<Vec<Tensor>> {
    shift.expect_dims("an update", x[0].dims())?;
    Ok(vec![if sign > 0.0 {
        x[0].add(shift)?
    } else {
        x[0].sub(shift)?
    }])
}

fn momentum(x: Call) -> Result<Vec<Tensor>> {
    let [weights, velocity, rate, gradient, momentum] = x.inputs else {
        unreachable!("the signature says so")
    };
    let velocity = velocity.mul(momentum)?.add(gradient)?;
    let direction = if x.flag("use_nesterov") {
        velocity.mul(momentum)?.add(gradient)?
    } else {
        velocity.clone()
    };
    Ok(vec![weights.sub(direction.mul(rate))?, velocity])
}

fn adam(x: Call) -> Result<Vec<Tensor>> {
    let [
        weights,
        mean,
        square,
        beta1_power,
        beta2_power,
        rate,
        beta1,
        beta2,
        epsilon,
        gradient,
    ] = x.inputs
    else {
        unreachable!("the signature says so")
    };
    let blend = |old: &Tensor, new: &Tensor, decay: &Tensor| old.rescaled(new, decay, new);
    let (mean, square) = (
        blend(mean, gradient, beta1)?,
        blend(square, &gradient.square()?, beta2)?,
    );
    let rate = rate
        .mul(beta2_power.one_minus()?.sqrt())?
        .div(beta1_power.one_minus())?;
    let direction = if x.flag("use_nesterov") {
        blend(&mean, gradient, beta1)?
    } else {
        mean.clone()
    };
    Ok(vec![
        weights.sub(direction.mul(rate)?.div(square.sqrt()?.add(epsilon)))?,
        mean,
        square,
    ])
}

fn variables(ops: &mut Catalog) {
    let (add, subtract) = (
        Flow::Update(|x| shifted(x, &x[1], 1.0)),
        Flow::Update(|x| shifted(x, &x[1], -1.0)),
    );
    let descend = Flow::Update(|x| shifted(x, &x[2].mul(&x[1])?, -1.0));

    ops.flow(
        "Variable VariableV2",
        "-> ref: &dtype; shape: shape, dtype: any, container: string =, shared_name: string =",
        Flow::Variable,
    );
    ops.flow(
        "IsVariableInitialized",
        "ref: &dtype -> is_initialized: bool; dtype: any",
        Flow::IsInitialized,
    );
    ops.flow("Assign", "ref: &T, value: T -> output_ref: &T; T: any, validate_shape: bool = true, use_locking: bool = true", Flow::Assign);
    let update = "ref: &T, value: T -> output_ref: &T; T: number, use_locking: bool = false";
    ops.flow("AssignAdd", update, add);
    ops.flow("AssignSub", update, subtract);
    ops.flow(
        "ApplyGradientDescent",
        "var: &T, alpha: T, delta: T -> out: &T; T: real, use_locking: bool = false",
        descend,
    );
    ops.flow(
        "ApplyMomentum",
        "var: &T, accum: &T, lr: T, grad: T, momentum: T -> out: &T; T: real, use_locking: bool = false, use_nesterov: bool = false",
        Flow::Update(momentum),
    );
    ops.flow(
        "ApplyAdam",
        "var: &T, m: &T, v: &T, beta1_power: T, beta2_power: T, lr: T, beta1: T, beta2: T, epsilon: T, grad: T -> out: &T; \
         T: real, use_locking: bool = false, use_nesterov: bool = false",
        Flow::Update(adam),
    );

    ops.flow(
        "VarHandleOp",
        "-> resource: resource; container: string =, shared_name: string =, dtype: any, shape: shape, \
         +debug_name: string =, +allowed_devices: [string] =",
        Flow::Variable,
    );
    ops.flow(
        "VarIsInitializedOp",
        "resource: resource -> is_initialized: bool",
        Flow::IsInitialized,
    );
    ops.flow(
        "ReadVariableOp",
        "resource: resource -> value: dtype; dtype: any",
        Flow::Read,
    );
    ops.flow(
        "ResourceGather",
        "resource: resource, indices: Tindices -> output: dtype; batch_dims: int = 0, \
         validate_indices: bool = true, dtype: any, Tindices: index",
        Flow::Inspect(|x| {
            let batch = x.int("batch_dims");
            let axis = if batch < 0 {
                x[1].axis(batch)? as i64
            } else {
                batch
            };
            Ok(vec![gather(x, axis)?])
        }),
    );
    ops.flow(
        "ResourceGatherNd",
        "resource: resource, indices: Tindices -> output: dtype; dtype: any, Tindices: index",
        Flow::Inspect(|x| x.forward("gather_nd")),
    );
    ops.flow(
        "AssignVariableOp",
        "resource: resource, value: dtype ->; dtype: any, +validate_shape: bool = false",
        Flow::Assign,
    );
    let update = "resource: resource, value: dtype ->; dtype: number";
    ops.flow("AssignAddVariableOp", update, add);
    ops.flow("AssignSubVariableOp", update, subtract);
    ops.flow(
        "ResourceApplyGradientDescent",
        "var: resource, alpha: T, delta: T ->; T: real, use_locking: bool = false",
        descend,
    );
}

fn lists(ops: &mut Catalog) {
    let mut list = |name, signature, op: fn(Call) -> _| ops.flow(name, signature, Flow::List(op));
    list(
        "TensorListReserve",
        "element_shape: shape_type, num_elements: int32 -> handle: variant; element_dtype: any, shape_type: index",
        |_| Ok(ListOp::Reserve),
    );
    list(
        "EmptyTensorList",
        "element_shape: shape_type, max_num_elements: int32 -> handle: variant; element_dtype: any, shape_type: index",
        |_| Ok(ListOp::Empty),
    );
    list(
        "TensorListFromTensor",
        "tensor: element_dtype, element_shape: shape_type -> output_handle: variant; element_dtype: any, shape_type: index",
        |_| Ok(ListOp::FromTensor),
    );
    list(
        "TensorListGetItem",
        "input_handle: variant, index: int32, element_shape: int32 -> item: element_dtype; element_dtype: any",
        |x| x.dtype("element_dtype").map(ListOp::Get),
    );
    list(
        "TensorListSetItem",
        "input_handle: variant, index: int32, item: element_dtype -> output_handle: variant; element_dtype: any, \
         +resize_if_index_out_of_bounds: bool = false",
        |x| {
            Ok(ListOp::Set {
                may_grow: x.flag("resize_if_index_out_of_bounds"),
            })
        },
    );
    list(
        "TensorListPushBack",
        "input_handle: variant, tensor: element_dtype -> output_handle: variant; element_dtype: any",
        |_| Ok(ListOp::Push),
    );
    list(
        "TensorListPopBack",
        "input_handle: variant, element_shape: int32 -> output_handle: variant, tensor: element_dtype; element_dtype: any",
        |x| x.dtype("element_dtype").map(ListOp::Pop),
    );
    list(
        "TensorListLength",
        "input_handle: variant -> length: int32",
        |_| Ok(ListOp::Length),
    );
    list(
        "TensorListStack",
        "input_handle: variant, element_shape: int32 -> tensor: element_dtype; element_dtype: any, num_elements: int = -1",
        |x| x.dtype("element_dtype").map(ListOp::Stack),
    );
    list(
        "TensorListGather",
        "input_handle: variant, indices: int32, element_shape: int32 -> values: element_dtype; element_dtype: any",
        |x| x.dtype("element_dtype").map(ListOp::Gather),
    );
    list(
        "TensorListConcatV2",
        "input_handle: variant, element_shape: shape_type, leading_dims: int64 \
         -> tensor: element_dtype, lengths: int64; element_dtype: any, shape_type: index",
        |x| x.dtype("element_dtype").map(ListOp::Concat),
    );
}

fn arrays(ops: &mut Catalog) {
    let mut array = |name, signature, op| ops.flow(name, signature, Flow::Array(op));
    array(
        "TensorArrayV3",
        "size: int32 -> handle: resource, flow: float; dtype: any, element_shape: shape =, \
         dynamic_size: bool = false, clear_after_read: bool = true, identical_element_shapes: bool = false, \
         tensor_array_name: string =",
        ArrayOp::New,
    );
    array(
        "TensorArraySizeV3",
        "handle: resource, flow_in: float -> size: int32",
        ArrayOp::Size,
    );
    array(
        "TensorArrayReadV3",
        "handle: resource, index: int32, flow_in: float -> value: dtype; dtype: any",
        ArrayOp::Read,
    );
    array(
        "TensorArrayGatherV3",
        "handle: resource, indices: int32, flow_in: float -> value: dtype; dtype: any, element_shape: shape =",
        ArrayOp::Gather,
    );
    array(
        "TensorArrayConcatV3",
        "handle: resource, flow_in: float -> value: dtype, lengths: int64; dtype: any, element_shape_except0: shape =",
        ArrayOp::Concat,
    );
    array(
        "TensorArrayWriteV3",
        "handle: resource, index: int32, value: T, flow_in: float -> flow_out: float; T: any",
        ArrayOp::Write,
    );
    array(
        "TensorArrayScatterV3",
        "handle: resource, indices: int32, value: T, flow_in: float -> flow_out: float; T: any",
        ArrayOp::Scatter,
    );
    array(
        "TensorArraySplitV3",
        "handle: resource, value: T, lengths: int64, flow_in: float -> flow_out: float; T: any",
        ArrayOp::Split,
    );
}
