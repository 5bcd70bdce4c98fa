//! The native methods for graphs, builders and sessions.

use super::fetched::{Fetched, totals};
use super::guard::{natives, refused};
use super::{frame, frame_words, handles, long_array, longs, string_array};
use jarosite_base::{Error, Result, bail, ensure, invalid, text};
use jarosite_compiler::Profile;
use jarosite_ops::Tensor;
use jarosite_tensorflow::{
    self, Attribute, Constant, Draft, Graph, Item, Node, Port, Request, Session, Type,
};
use jni::JNIEnv;
use jni::objects::{JByteArray, JIntArray, JLongArray, JObjectArray, JString};
use jni_sys::{jboolean, jint, jlong, jobject};

use std::sync::{Arc, Mutex, PoisonError, RwLock};

struct Builder {
    graph: Arc<RwLock<Graph>>,
    /// `None` once it is built.
    draft: Mutex<Option<Draft>>,
}

natives! {
    fn release(_, handle: jlong) {
        handles::release(handle);
        Ok(())
    }

    fn graphNew(_) -> jlong {
        Ok(handles::add(RwLock::new(Graph::default())))
    }

    fn graphOps(env) -> jobject {
        string_array(env, jarosite_tensorflow::op_names())
    }

    fn graphSize(_, graph: jlong) -> jint {
        read(graph, |graph| Ok(graph.nodes().len() as jint))
    }

    fn graphFind(env, graph: jlong, name: JString) -> jint {
        let name = string(env, &name)?;
        read(graph, |graph| Ok(graph.find(&name).map_or(-1, |node| node as jint)))
    }

    fn graphName(env, graph: jlong, node: jint) -> jobject {
        Ok(env.new_string(&node_of(graph, node)?.name).map_err(refused)?.into_raw())
    }

    fn graphType(env, graph: jlong, node: jint) -> jobject {
        Ok(env.new_string(node_of(graph, node)?.op()).map_err(refused)?.into_raw())
    }

    fn graphOutputs(env, graph: jlong, node: jint) -> jobject {
        let mut words = Vec::new();
        for output in &node_of(graph, node)?.outputs {
            let is_tensor = output.of_type.dtype().is_ok();
            let dims = if is_tensor { output.dims.as_deref() } else { Some(&[][..]) };
            frame::describe(output.of_type.0.into(), dims, &mut words);
        }
        long_array(env, &words)
    }

    fn graphListLength(env, graph: jlong, node: jint, argument: JString, input: jboolean) -> jint {
        Ok(node_of(graph, node)?.list_length(&string(env, &argument)?, input != 0)? as jint)
    }

    fn graphImport(env, graph: jlong, bytes: JByteArray, prefix: JString) {
        let (bytes, prefix) = (env.convert_byte_array(bytes).map_err(refused)?, string(env, &prefix)?);
        change(graph, |graph| graph.import(bytes, &prefix))
    }

    fn graphExport(env, graph: jlong) -> jobject {
        Ok(env.byte_array_from_slice(&read(graph, Graph::export)?).map_err(refused)?.into_raw())
    }

    fn graphDot(env, graph: jlong) -> jobject {
        Ok(env.new_string(read(graph, |graph| Ok(graph.to_dot()))?).map_err(refused)?.into_raw())
    }

    fn graphGradients(
        env, graph: jlong, prefix: JString, y: JIntArray, x: JIntArray, dx: JIntArray
    ) -> jobject {
        let prefix = string(env, &prefix)?;
        let (y, x, dx) = (ports(env, &y)?, ports(env, &x)?, ports(env, &dx)?);
        port_array(env, &change(graph, |graph| graph.add_gradients(&prefix, &y, &x, &dx))?)
    }

    fn graphWhile(
        env, graph: jlong, name: JString, inputs: JIntArray,
        condition: jlong, test: JIntArray, body: jlong, next: JIntArray
    ) -> jobject {
        let name = string(env, &name)?;
        let (inputs, test, next) = (ports(env, &inputs)?, ports(env, &test)?, ports(env, &next)?);
        ensure!(test.len() == 1, "wanted one result of the condition, got {}", test.len());
        ensure!(graph != condition && graph != body, "wanted graphs of their own for the loop");
        let add = |condition: &Graph, body: &Graph| {
            change(graph, |to| to.add_loop(&name, &inputs, (condition, test[0]), (body, &next)))
        };
        port_array(env, &read(condition, |condition| read(body, |body| add(condition, body)))?)
    }

    fn builderNew(env, graph: jlong, op: JString, name: JString) -> jlong {
        let draft = Draft::new(&string(env, &op)?, &string(env, &name)?);
        Ok(handles::add(Builder { graph: handles::get(graph)?, draft: Mutex::new(Some(draft)) }))
    }

    fn builderInput(env, builder: jlong, inputs: JIntArray, is_list: jboolean) {
        let inputs = ports(env, &inputs)?;
        edit(builder, |draft| draft.add_inputs(&inputs, is_list != 0))
    }

    fn builderControl(_, builder: jlong, node: jint) {
        edit(builder, |draft| draft.controls.push(node as usize))
    }

    fn builderDevice(env, builder: jlong, device: JString) {
        let device = string(env, &device)?;
        edit(builder, |draft| draft.device = device)
    }

    fn builderWords(
        env, builder: jlong, name: JString, is_list: jboolean, kind: jint, words: JLongArray
    ) {
        set(builder, string(env, &name)?, is_list, items(kind, &longs(env, &words)?)?)
    }

    fn builderStrings(env, builder: jlong, name: JString, is_list: jboolean, values: JObjectArray) {
        let mut items = Vec::new();
        for index in 0..env.get_array_length(&values).map_err(refused)? {
            let bytes = JByteArray::from(env.get_object_array_element(&values, index).map_err(refused)?);
            items.push(Item::Text(env.convert_byte_array(&bytes).map_err(refused)?));
            env.delete_local_ref(bytes).map_err(refused)?;
        }
        set(builder, string(env, &name)?, is_list, items)
    }

    fn builderTensors(
        env, builder: jlong, name: JString, is_list: jboolean, address: jlong, words: jint
    ) {
        let name = string(env, &name)?;
        let copy = |x: &Tensor| Ok(Item::Tensor(Box::new(Constant::new(x)?)));
        // SAFETY: the frame belongs to this thread, and Java has its operands pinned.
        let items = unsafe {
            let frame = frame_words(address, words);
            frame::with_call(frame, &name, |args, _| args.inputs.iter().map(copy).collect())
        };
        set(builder, name, is_list, items?)
    }

    fn builderBuild(_, handle: jlong) -> jint {
        let builder = handles::get::<Builder>(handle)?;
        handles::release(handle);
        let draft = builder.draft.lock().unwrap_or_else(PoisonError::into_inner).take();
        let mut graph = builder.graph.write().unwrap_or_else(PoisonError::into_inner);
        let node = graph.add(draft.ok_or_else(already_built)?);
        text::forget_all();
        Ok(node? as jint)
    }

    fn sessionListing(
        env, session: jlong, address: jlong, words: jint,
        feeds: JIntArray, fetches: JIntArray, targets: JIntArray
    ) -> jobject {
        let (feeds, fetches) = (ports(env, &feeds)?, ports(env, &fetches)?);
        let request = Request { feeds, fetches, targets: numbers(env, &targets)? };
        let session = handles::get::<Session>(session)?;
        // SAFETY: the frame belongs to this thread, and Java has its operands pinned.
        let listing = unsafe {
            frame::with_call(frame_words(address, words), "a feed", |args, _| {
                session.listing(&request, args.inputs)
            })
        };
        text::forget_all();
        Ok(env.new_string(listing?).map_err(refused)?.into_raw())
    }

    fn sessionNew(_, graph: jlong) -> jlong {
        Ok(handles::add(Session::new(handles::get(graph)?)))
    }

    fn sessionRun(
        env, session: jlong, address: jlong, words: jint,
        feeds: JIntArray, fetches: JIntArray, targets: JIntArray, profile: jboolean
    ) -> jobject {
        let (feeds, fetches) = (ports(env, &feeds)?, ports(env, &fetches)?);
        let request = Request { feeds, fetches, targets: numbers(env, &targets)? };
        let (session, mut costs) = (handles::get::<Session>(session)?, Profile::default());
        // SAFETY: the frame belongs to this thread, and Java has its operands pinned.
        let results = unsafe {
            frame::with_call(frame_words(address, words), "a feed", |args, _| {
                let results = session.run(&request, args.inputs, (profile != 0).then_some(&mut costs));
                results?.iter().map(Fetched::new).collect::<Result<Vec<_>>>()
            })
        };
        text::forget_all();
        let mut words = Vec::new();
        results?.into_iter().for_each(|result| result.hand_over(&mut words));
        words.extend(totals(&costs));
        long_array(env, &words)
    }
}

fn read<R>(graph: jlong, body: impl FnOnce(&Graph) -> Result<R>) -> Result<R> {
    let graph = handles::get::<RwLock<Graph>>(graph)?;
    body(&graph.read().unwrap_or_else(PoisonError::into_inner))
}

fn change<R>(graph: jlong, body: impl FnOnce(&mut Graph) -> Result<R>) -> Result<R> {
    let graph = handles::get::<RwLock<Graph>>(graph)?;
    let result = body(&mut graph.write().unwrap_or_else(PoisonError::into_inner));
    text::forget_all();
    result
}

fn node_of(graph: jlong, node: jint) -> Result<Arc<Node>> {
    read(graph, |graph| graph.node(node as usize).cloned())
}

fn already_built() -> Error {
    Error::State("the operation has been built already".into())
}

fn edit(builder: jlong, body: impl FnOnce(&mut Draft)) -> Result<()> {
    let builder = handles::get::<Builder>(builder)?;
    let mut draft = builder.draft.lock().unwrap_or_else(PoisonError::into_inner);
    draft.as_mut().map(body).ok_or_else(already_built)
}

fn set(builder: jlong, name: String, is_list: jboolean, mut items: Vec<Item>) -> Result<()> {
    let value = match items.len() {
        _ if is_list != 0 => Attribute::List(items),
        1 => Attribute::One(items.remove(0)),
        count => bail!("wanted one value for the attribute `{name}`, got {count}"),
    };
    edit(builder, |draft| drop(draft.attributes.insert(name, value)))
}

/// The kinds are those of `docs/native-interface.md`.
fn items(kind: jint, mut words: &[i64]) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    while let Some(&word) = words.split_off_first() {
        items.push(match kind {
            0 => Item::Int(word),
            1 => Item::Float(f64::from_bits(word as u64) as f32),
            2 => Item::Bool(word != 0),
            3 => Item::Type(Type(word as i32)),
            _ if word < 0 => Item::Shape(None),
            _ => {
                let sizes = words
                    .split_off(..word as usize)
                    .ok_or_else(|| invalid!("a shape is cut short"))?;
                Item::shape(sizes.iter().copied())?
            }
        });
    }
    Ok(items)
}

pub(super) fn string(env: &mut JNIEnv, string: &JString) -> Result<String> {
    Ok(env.get_string(string).map_err(refused)?.into())
}

pub(super) fn numbers(env: &mut JNIEnv, array: &JIntArray) -> Result<Vec<usize>> {
    let mut numbers = vec![0; env.get_array_length(array).map_err(refused)? as usize];
    env.get_int_array_region(array, 0, &mut numbers)
        .map_err(refused)?;
    Ok(numbers
        .into_iter()
        .map(|number| number as u32 as usize)
        .collect())
}

fn ports(env: &mut JNIEnv, array: &JIntArray) -> Result<Vec<Port>> {
    let numbers = numbers(env, array)?;
    Ok(numbers
        .as_chunks()
        .0
        .iter()
        .map(|&[node, index]| Port { node, index })
        .collect())
}

fn port_array(env: &mut JNIEnv, ports: &[Port]) -> Result<jobject> {
    let numbers: Vec<_> = ports
        .iter()
        .flat_map(|port| [port.node as jint, port.index as jint])
        .collect();
    let array = env.new_int_array(numbers.len() as jint).map_err(refused)?;
    env.set_int_array_region(&array, 0, &numbers)
        .map_err(refused)?;
    Ok(array.into_raw())
}
