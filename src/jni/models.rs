//! The native methods for saved models.

use super::fetched::{Fetched, totals};
use super::graphs::{numbers, string};
use super::guard::{natives, refused};
use super::programs::strings;
use super::{frame, frame_words, handles, long_array, string_array};
use jarosite_base::memory::Reservation;
use jarosite_base::{Result, text};
use jarosite_compiler::Profile;
use jarosite_compiler::served::{Declared, Size};
use jarosite_models::{Choice, Model, exchanged_as, survey};
use jni::JNIEnv;
use jni::objects::{JByteArray, JIntArray, JObjectArray, JString};
use jni_sys::{jboolean, jint, jlong, jobject};
use std::path::Path;

natives! {
    fn modelLoad(env, path: JString, inputs: JObjectArray, outputs: JObjectArray) -> jlong {
        let (path, choice) = (string(env, &path)?, choice(env, &inputs, &outputs)?);
        let model = Model::load(Path::new(&path), &choice);
        text::forget_all();
        Ok(handles::add(model?))
    }

    fn modelRead(env, bytes: JByteArray, inputs: JObjectArray, outputs: JObjectArray) -> jlong {
        let choice = choice(env, &inputs, &outputs)?;
        let _room = Reservation::new(env.get_array_length(&bytes).map_err(refused)? as usize, 1)?;
        let model = Model::read(env.convert_byte_array(&bytes).map_err(refused)?, &choice);
        text::forget_all();
        Ok(handles::add(model?))
    }

    fn modelEnds(env, model: jlong, are_inputs: jboolean) -> jobject {
        let model = handles::get::<Model>(model)?;
        let ends = if are_inputs != 0 { model.served().inputs() } else { model.served().outputs() };
        string_array(env, Vec::from_iter(ends.iter().flat_map(fields)).into_iter())
    }

    fn modelIsFrozenGraph(env, path: JString) -> jboolean {
        Ok(survey::is_frozen_graph(Path::new(&string(env, &path)?)).into())
    }

    fn modelCompanions(env, path: JString) -> jobject {
        let names = survey::companions(Path::new(&string(env, &path)?))?;
        string_array(env, names.into_iter())
    }

    fn modelNode(env, model: jlong, origin: jint) -> jobject {
        string_array(env, handles::get::<Model>(model)?.served().node(origin as usize).into_iter())
    }

    fn modelRun(
        env, model: jlong, address: jlong, words: jint,
        inputs: JIntArray, outputs: JIntArray, profile: jboolean
    ) -> jobject {
        let (inputs, outputs) = (numbers(env, &inputs)?, numbers(env, &outputs)?);
        let (model, mut costs) = (handles::get::<Model>(model)?, Profile::default());
        // SAFETY: the frame belongs to this thread, and Java has its operands pinned.
        let results = unsafe {
            frame::with_call(frame_words(address, words), "an input", |args, _| {
                let profile = (profile != 0).then_some(&mut costs);
                let results = model.run(&inputs, args.inputs, &outputs, profile)?;
                results.iter().map(Fetched::new).collect::<Result<Vec<_>>>()
            })
        };
        text::forget_all();
        let mut words = Vec::new();
        results?.into_iter().for_each(|result| result.hand_over(&mut words));
        words.extend(totals(&costs));
        long_array(env, &words)
    }

    fn modelListing(
        env, model: jlong, address: jlong, words: jint, inputs: JIntArray, outputs: JIntArray
    ) -> jobject {
        let (inputs, outputs) = (numbers(env, &inputs)?, numbers(env, &outputs)?);
        let model = handles::get::<Model>(model)?;
        // SAFETY: the frame belongs to this thread, and Java has its operands pinned.
        let listing = unsafe {
            frame::with_call(frame_words(address, words), "an input", |args, _| {
                model.listing(&inputs, args.inputs, &outputs)
            })
        };
        text::forget_all();
        Ok(env.new_string(listing?).map_err(refused)?.into_raw())
    }
}

fn choice(env: &mut JNIEnv, inputs: &JObjectArray, outputs: &JObjectArray) -> Result<Choice> {
    Ok(Choice {
        inputs: strings(env, inputs)?,
        outputs: strings(env, outputs)?,
        signature: None,
    })
}

/// The form that `docs/native-interface.md` describes.
fn fields(end: &Declared) -> Vec<String> {
    let rank = end.sizes.as_ref().map_or(-1, |sizes| sizes.len() as i64);
    let head = [
        exchanged_as(end.dtype).code(),
        rank,
        end.labels.len() as i64,
    ]
    .map(|own| own.to_string());
    let sizes = end.sizes.iter().flatten().flat_map(|size| match size {
        Size::Fixed(size) => [size.to_string(), String::new()],
        Size::Free(name) => ["-1".into(), name.clone()],
    });
    let all = [end.name.clone()].into_iter().chain(head).chain(sizes);
    all.chain(end.labels.iter().cloned()).collect()
}
