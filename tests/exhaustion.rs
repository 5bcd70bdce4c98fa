//! Small calls that would fill the heap or the stack, where a failure ends the process.
//!
//! Each that asks for memory asks for several times the limit, but for little enough that a machine
//! survives a test that fails.

use jarosite::graph::{Attribute, Constant, Draft, Graph, Item, Port, Request, Session, Type};
use jarosite::op::{self, Args};
use jarosite::ops::shape::zeros;
use jarosite::{Array, DType, Dim, Error, Output, Result, Tensor, text};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

const LIMIT: usize = 16 << 20;

/// The limit is the process's, so the tests take turns.
fn limited(bytes: usize) -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    jarosite::set_memory_limit(bytes);
    turn
}

/// Also checks that the refusal leaves next to nothing counted.
#[track_caller]
fn assert_out_of_memory<T>(result: Result<T>) {
    let error = result.err();
    assert!(matches!(error, Some(Error::OutOfMemory(_))), "{error:?}");
    Output::new(DType::U8, &[LIMIT - (1 << 20)]).unwrap();
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, words: &str) {
    let error = result.err();
    let has_words = matches!(&error, Some(Error::Invalid(text)) if text.contains(words));
    assert!(has_words, "{error:?}");
}

/// Takes no memory, whatever its shape.
fn blank(dtype: DType, sizes: &[usize]) -> Tensor {
    zeros(dtype, Dim::list(sizes)).unwrap()
}

fn floats(sizes: &[usize]) -> Tensor {
    blank(DType::F32, sizes)
}

fn call(name: &str, inputs: &[Tensor], ints: &[i64]) -> Result<Vec<Tensor>> {
    let args = Args {
        inputs,
        ints,
        ..Args::default()
    };
    Ok(op::find(name).unwrap().call(args)?.into_vec())
}

/// One string, many times.
fn copies_of_a_string(len: usize, count: usize) -> Result<Tensor> {
    let one = Array::from_values(&[], &[text::key(&vec![b'a'; len])])?;
    Ok(one.reinterpreted(DType::Utf8).broadcast(&[count])?.into())
}

#[test]
fn parts_of_an_empty_array_count() {
    let _turn = limited(LIMIT);
    assert_out_of_memory(call("equal_parts", &[floats(&[0])], &[0, 1 << 20]));
    assert_out_of_memory(call("split", &[floats(&[0])], &[1 << 20, 0]));
    assert_out_of_memory(call("unstack", &[floats(&[1 << 20, 0])], &[0]));
}

#[test]
fn parts_that_no_machine_can_hold_are_refused_without_a_limit() {
    let _turn = limited(usize::MAX);
    assert_out_of_memory(call("equal_parts", &[floats(&[0])], &[0, 1 << 48]));
}

#[test]
fn the_outputs_for_a_grid_of_views_count() -> Result<()> {
    let _turn = limited(LIMIT);
    let grids = call("meshgrid", &vec![floats(&[18]); 5], &[])?;
    let outputs = grids
        .iter()
        .map(|grid| Output::zeros(grid.dtype(), grid.sizes()?));
    assert_out_of_memory(outputs.collect::<Result<Vec<_>>>());
    Ok(())
}

#[test]
fn time_steps_count() {
    let _turn = limited(LIMIT);
    let inputs = [&[50_000, 1, 1][..], &[1, 1], &[1, 1], &[2]].map(floats);
    assert_out_of_memory(call("static_rnn", &inputs, &[]));
}

#[test]
fn the_taps_of_a_window_count() {
    let _turn = limited(LIMIT);
    let (kernel, padding) = (1 << 22, (1 << 22) - 1);
    let ints = [1, kernel, 1, 1, 0, padding, 1, 1, 0];
    assert_out_of_memory(call("maxpool2d", &[floats(&[0, 1, 1, 1])], &ints));
}

#[test]
fn the_beams_of_a_search_count() -> Result<()> {
    let _turn = limited(LIMIT);
    let inputs = [floats(&[1, 10, 5]), Tensor::from_values(&[1], &[10])?];
    assert_out_of_memory(call("ctc_beam", &inputs, &[-1, 1 << 20]));
    Ok(())
}

#[test]
fn the_working_copies_of_a_decomposition_count() {
    let _turn = limited(LIMIT);
    assert_out_of_memory(call("svd", &[floats(&[1, 1 << 20])], &[0, 0]));
}

#[test]
fn the_steps_of_a_recording_count() -> Result<()> {
    let _turn = limited(LIMIT);
    let shifts = Tensor::scalar(DType::I64, 1)?.broadcast(Dim::list(&[50_000]))?;
    let axes = blank(DType::I64, &[50_000]);
    let roll = |x: &[Tensor]| call("roll", &[x[0].clone(), shifts.clone(), axes.clone()], &[]);
    assert_out_of_memory(op::Recording::new(&[floats(&[2])], roll));
    Ok(())
}

#[test]
fn long_lists_of_sizes_are_refused_unread() {
    let _turn = limited(LIMIT);
    let (x, list) = (floats(&[1, 1, 1, 1]), blank(DType::I64, &[1 << 20]));
    assert_refused(
        call("reshape", &[x.clone(), list.clone()], &[]),
        "at most 33 sizes",
    );
    assert_refused(
        call("dilation2d", &[x, floats(&[1, 1, 1]), list], &[0]),
        "at most 8 rates",
    );
}

#[test]
fn copies_of_a_string_count() -> Result<()> {
    let _turn = limited(LIMIT);
    assert_out_of_memory(Constant::new(&copies_of_a_string(1 << 20, 100)?));
    Ok(())
}

#[test]
fn a_message_shows_the_start_of_a_long_string() -> Result<()> {
    let _turn = limited(LIMIT);
    let inputs = [blank(DType::Bool, &[]), copies_of_a_string(1 << 20, 100)?];
    assert!(call("Assert", &inputs, &[]).unwrap_err().to_string().len() < 2 << 20);
    Ok(())
}

/// Adds a node under a name of its own, and returns its first output.
fn add(graph: &mut Graph, op: &str, inputs: &[Port], attributes: &[(&str, Item)]) -> Result<Port> {
    let mut draft = Draft::new(op, &format!("node_{}", graph.nodes().len()));
    for &input in inputs {
        draft = draft.input(input);
    }
    for (name, item) in attributes {
        draft = draft.with(name, Attribute::One(item.clone()));
    }
    let node = graph.add(draft)?;
    Ok(Port { node, index: 0 })
}

fn of_type(dtype: DType) -> Item {
    Item::Type(Type::of(dtype))
}

fn constant(graph: &mut Graph, value: &Tensor) -> Result<Port> {
    let (dtype, value) = (value.dtype(), Item::Tensor(Box::new(Constant::new(value)?)));
    add(
        graph,
        "Const",
        &[],
        &[("dtype", of_type(dtype)), ("value", value)],
    )
}

fn fetch(graph: Graph, port: Port) -> Result<Vec<Tensor>> {
    let request = Request {
        fetches: vec![port],
        ..Request::default()
    };
    Session::new(Arc::new(RwLock::new(graph))).run(&request, &[], None)
}

#[test]
fn the_outputs_of_all_nodes_count_together() {
    let _turn = limited(LIMIT);
    let build = || {
        let mut graph = Graph::default();
        let x = constant(&mut graph, &floats(&[10_000, 0]))?;
        (0..40).try_for_each(|_| {
            add(&mut graph, "Unpack", &[x], &[("num", Item::Int(10_000))]).map(drop)
        })
    };
    assert_out_of_memory(build());
}

#[test]
fn nodes_cannot_multiply_the_axes_of_a_shape() -> Result<()> {
    let _turn = limited(LIMIT);
    let mut graph = Graph::default();
    let attributes = [
        ("dtype", of_type(DType::I32)),
        ("shape", Item::shape([-1, -1].into_iter())?),
    ];
    let x = add(&mut graph, "Placeholder", &[], &attributes)?;
    let doubled = (0..20).try_fold(x, |x, _| add(&mut graph, "Gather", &[x, x], &[]));
    assert_refused(doubled, "at most 32 axes");
    Ok(())
}

#[test]
fn the_items_of_a_list_count() -> Result<()> {
    let _turn = limited(LIMIT);
    let mut graph = Graph::default();
    let rows = constant(&mut graph, &floats(&[1 << 20, 0]))?;
    let shape = constant(&mut graph, &blank(DType::I32, &[1]))?;
    let list = add(&mut graph, "TensorListFromTensor", &[rows, shape], &[])?;
    let length = add(&mut graph, "TensorListLength", &[list], &[])?;
    assert_out_of_memory(fetch(graph, length));
    Ok(())
}

/// Stacks a list of so many items that were never set.
fn stack_of_blanks(count: i32) -> Result<Vec<Tensor>> {
    let mut graph = Graph::default();
    let shape = constant(&mut graph, &blank(DType::I32, &[1]))?;
    let count = constant(&mut graph, &Tensor::scalar(DType::I32, count)?)?;
    let element = [("element_dtype", of_type(DType::F32))];
    let list = add(&mut graph, "TensorListReserve", &[shape, count], &element)?;
    let stack = add(&mut graph, "TensorListStack", &[list, shape], &element)?;
    fetch(graph, stack)
}

#[test]
fn the_blanks_of_a_stacked_list_count() {
    let _turn = limited(LIMIT);
    assert_out_of_memory(stack_of_blanks(1 << 19));
}

#[test]
fn a_long_list_of_blanks_is_stacked() -> Result<()> {
    let _turn = limited(usize::MAX);
    assert_eq!(stack_of_blanks(50_000)?[0].sizes()?, [50_000, 0]);
    Ok(())
}

#[test]
fn exported_constants_count_together() -> Result<()> {
    let _turn = limited(LIMIT);
    let mut graph = Graph::default();
    for _ in 0..20 {
        constant(&mut graph, &floats(&[1 << 20]))?;
    }
    assert_out_of_memory(graph.export());
    Ok(())
}

#[test]
fn a_long_chain_of_nodes_takes_no_stack() -> Result<()> {
    let _turn = limited(usize::MAX);
    let mut graph = Graph::default();
    let x = constant(&mut graph, &Tensor::scalar(DType::F32, 3.0)?)?;
    let y = (0..10_001).try_fold(x, |x, _| add(&mut graph, "Neg", &[x], &[]))?;
    let slope = graph.add_gradients("", &[y], &[x], &[])?[0];
    let mut copy = Graph::default();
    copy.import(graph.export()?, "")?;
    assert_eq!(fetch(copy, slope)?[0].item::<f32>("the slope")?, -1.0);
    Ok(())
}

#[test]
fn deeply_nested_loops_are_refused() -> Result<()> {
    let _turn = limited(usize::MAX);
    let mut graph = Graph::default();
    let mut x = constant(&mut graph, &floats(&[]))?;
    let frame = [("frame_name", Item::Text(b"loop".into()))];
    for (op, attributes) in [("Enter", &frame[..]), ("Exit", &[])] {
        x = (0..10_000).try_fold(x, |x, _| add(&mut graph, op, &[x], attributes))?;
    }
    assert_refused(fetch(graph, x), "nested at most");
    Ok(())
}

/// A field of a protocol buffer that holds a message.
fn field(number: u8, message: &[u8]) -> Vec<u8> {
    let mut bytes = vec![number << 3 | 2];
    prost::encode_length_delimiter(message.len(), &mut bytes).unwrap();
    bytes.extend(message);
    bytes
}

#[test]
fn deeply_nested_attributes_are_refused() {
    let _turn = limited(usize::MAX);
    // An entry of a map whose value is a function, which has such a map.
    let entry = (0..5_000).fold(Vec::new(), |entry, _| {
        field(2, &field(10, &field(2, &entry)))
    });
    let graph_def = field(1, &field(5, &entry));
    assert_refused(Graph::default().import(graph_def, ""), "recursion limit");
}
