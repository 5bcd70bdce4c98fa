//! The native methods for SameDiff's programs.

use super::fetched::{Fetched, totals};
use super::guard::{natives, refused};
use super::{frame, frame_words, handles, long_array, longs};
use jarosite_base::{Result, text};
use jarosite_compiler::{Profile, Store};
use jarosite_ops::Tensor;
use jarosite_ops::op::Args;
use jarosite_samediff::{Program, Training};
use jni::JNIEnv;
use jni::objects::{JLongArray, JObjectArray, JString};
use jni_sys::{jboolean, jint, jlong, jobject};

/// In the place of the type code of a result that a run does not have.
const ABSENT: i64 = 0;

natives! {
    fn storeNew(_) -> jlong {
        Ok(handles::add(Store::default()))
    }

    fn programNew(env, store: jlong, words: JLongArray, labels: JObjectArray) -> jlong {
        let (words, labels) = (longs(env, &words)?, strings(env, &labels)?);
        Ok(handles::add(Program::new(&words, labels, handles::get(store)?)?))
    }

    fn programRun(env, program: jlong, address: jlong, words: jint, profile: jboolean) -> jobject {
        let (program, mut costs) = (handles::get::<Program>(program)?, Profile::default());
        // SAFETY: the frame belongs to this thread.
        let frame = unsafe { frame_words(address, words) };
        let mut stream = frame::stream_of(frame);
        let fetch = |result: &Option<Tensor>| result.as_ref().map(Fetched::new).transpose();
        let run = |args: Args, _: &mut _| {
            let results = program.run(args, &mut stream, (profile != 0).then_some(&mut costs))?;
            results.iter().map(fetch).collect::<Result<Vec<_>>>()
        };
        // SAFETY: Java has the frame's operands pinned.
        let results = unsafe { frame::with_call(frame, "an input", run) };
        text::forget_all();
        frame::set_stream(frame, stream);
        let mut words = Vec::new();
        for result in results? {
            match result {
                Some(result) => result.hand_over(&mut words),
                None => words.push(ABSENT),
            }
        }
        words.extend(totals(&costs));
        long_array(env, &words)
    }

    fn trainingNew(env, words: JLongArray, labels: JObjectArray) -> jlong {
        let (words, labels) = (longs(env, &words)?, strings(env, &labels)?);
        Ok(handles::add(Training::new(&words, labels)?))
    }

    fn trainingStep(env, training: jlong, address: jlong, words: jint) -> jobject {
        let training = handles::get::<Training>(training)?;
        // SAFETY: the frame belongs to this thread.
        let frame = unsafe { frame_words(address, words) };
        let mut stream = frame::stream_of(frame);
        let step = |args: Args, outputs: &mut [_]| training.step(args, outputs, &mut stream, Fetched::new);
        // SAFETY: Java has the frame's operands pinned.
        let results = unsafe { frame::with_call(frame, "an input", step) };
        text::forget_all();
        frame::set_stream(frame, stream);
        let mut words = Vec::new();
        results?.into_iter().for_each(|result| result.hand_over(&mut words));
        long_array(env, &words)
    }

    fn programListing(env, program: jlong, address: jlong, words: jint) -> jobject {
        let program = handles::get::<Program>(program)?;
        // SAFETY: the frame belongs to this thread, and Java has its operands pinned.
        let listing = unsafe {
            frame::with_call(frame_words(address, words), "an input", |args, _| program.listing(args))
        };
        text::forget_all();
        Ok(env.new_string(listing?).map_err(refused)?.into_raw())
    }
}

pub(super) fn strings(env: &mut JNIEnv, array: &JObjectArray) -> Result<Vec<String>> {
    let count = env.get_array_length(array).map_err(refused)?;
    // Reading a string leaves local references of its own behind.
    let read = |index| {
        env.with_local_frame(8, |env| {
            let string = JString::from(env.get_object_array_element(array, index)?);
            Ok(String::from(env.get_string(&string)?))
        })
        .map_err(refused)
    };
    (0..count).map(read).collect()
}
