//! The native methods of `dev.jarosite.internal.NativeOps`; see `docs/native-interface.md`.
//!
//! Java has pinned and bounded every address that arrives here.
#![allow(unsafe_code)]

mod bundles;
mod chains;
mod fetched;
mod frame;
mod graphs;
mod guard;
mod handles;
mod models;
mod programs;
mod runs;
mod strings;
mod upcalls;

use guard::{natives, refused};
use jarosite_base::memory::{self, Pool};
use jarosite_base::{DType, Error, Result, ensure};
use jarosite_kernels::{Array, simd, threads};
use jarosite_ops::op::{self, Effect, Entry, Kind, Listing};
use jni::JNIEnv;
use jni::objects::{JByteBuffer, JLongArray, JObject, JPrimitiveArray};
use jni_sys::{JNI_ABORT, jboolean, jint, jlong, jobject};
use std::ptr::{NonNull, null_mut};

/// Fewer bytes are copied or cleared by the C library, without the pool.
const LEAST_SHARED_BYTES: jlong = 128 << 10;

natives! {
    fn version(env) -> jobject {
        Ok(env.new_string(env!("CARGO_PKG_VERSION")).map_err(refused)?.into_raw())
    }

    fn buildInfo(env) -> jobject {
        Ok(env.new_string(format!("{}, {:?}", env!("JAROSITE_BUILD"), simd::level())).map_err(refused)?.into_raw())
    }

    fn threads(_) -> jint {
        Ok(threads::count() as jint)
    }

    fn setThreads(_, count: jint) {
        ensure!(count > 0, "wanted at least 1 thread, got {count}");
        threads::set_count(count as usize);
        Ok(())
    }

    fn liveBytes(_) -> jlong {
        Ok(memory::live_bytes() as jlong)
    }

    fn peakBytes(_) -> jlong {
        Ok(memory::peak_bytes() as jlong)
    }

    fn pooledBytes(_) -> jlong {
        Ok(memory::pooled_bytes() as jlong)
    }

    fn trim(_, kept: jlong) {
        memory::trim(kept.max(0) as usize);
        Ok(())
    }

    fn releaseIdle(_) {
        memory::release_idle();
        Ok(())
    }

    fn setLimit(_, bytes: jlong) {
        memory::set_limit(bytes.max(0) as usize);
        Ok(())
    }

    fn allocate(_, bytes: jlong, zeroed: jboolean, is_cold: jboolean) -> jlong {
        let Ok((start, is_zero)) = Pool::Java.allocate(bytes as usize) else {
            return Ok(0);
        };
        if zeroed != 0 && !is_zero {
            // SAFETY: the block is new, and has this size.
            unsafe { clear(start.as_ptr() as jlong, bytes, is_cold != 0) }?;
        }
        Ok(start.as_ptr() as jlong)
    }

    fn free(_, address: jlong, bytes: jlong) {
        if let Some(start) = NonNull::new(address as *mut u8) {
            // SAFETY: Java frees a block once, with its size, after the last pin has gone.
            unsafe { Pool::Java.free(start, bytes as usize) };
        }
        Ok(())
    }

    fn window(env, address: jlong, bytes: jint) -> jobject {
        // SAFETY: Java uses the buffer only while it has the memory pinned.
        Ok(unsafe { env.new_direct_byte_buffer(address as *mut u8, bytes as usize) }.map_err(refused)?.into_raw())
    }

    fn address(env, direct: JByteBuffer) -> jlong {
        Ok(env.get_direct_buffer_address(&direct).map_err(refused)? as jlong)
    }

    fn copy(_, to: jlong, from: jlong, bytes: jlong) {
        if bytes < LEAST_SHARED_BYTES {
            // SAFETY: Java has both ranges pinned.
            unsafe { (to as *mut u8).copy_from(from as *const u8, bytes as usize) };
            return Ok(());
        }
        // SAFETY: Java has both ranges pinned.
        let (to, from) = unsafe { (run(to, DType::U8, bytes)?, run(from, DType::U8, bytes)?) };
        to.into_output().assign(&from)
    }

    fn zero(_, address: jlong, bytes: jlong) {
        // SAFETY: Java has the range pinned.
        unsafe { clear(address, bytes, false) }
    }

    fn upload(env, array: JObject, held: jint, start: jint, count: jint, address: jlong, dtype: jint) {
        // SAFETY: Java has the range pinned.
        let native = unsafe { run(address, DType::from_code(dtype.into())?, count.into()) }?;
        with_elements(env, array, held, (start, count), JNI_ABORT, |heap| {
            native.into_output().assign(&heap)
        })
    }

    fn download(env, array: JObject, held: jint, start: jint, count: jint, address: jlong, dtype: jint) {
        // SAFETY: Java has the range pinned.
        let native = unsafe { run(address, DType::from_code(dtype.into())?, count.into()) }?;
        with_elements(env, array, held, (start, count), 0, |heap| heap.into_output().assign(&native))
    }

    fn opTable(env) -> jobject {
        string_array(env, op::entries().iter().map(table_row))
    }

    fn execute(env, address: jlong, words: jint) -> jobject {
        // SAFETY: the frame belongs to this thread, and Java has its operands pinned.
        let encoded = unsafe { frame::execute(frame_words(address, words)) }?;
        if encoded.is_empty() {
            return Ok(null_mut());
        }
        let buffers = env.new_object_array(encoded.len() as jint, "[B", JObject::null()).map_err(refused)?;
        for (index, bytes) in (0..).zip(&encoded) {
            let len = bytes.len();
            ensure!(jint::try_from(len).is_ok(), "wanted strings of under 2 GiB, got {len} bytes");
            let buffer = env.byte_array_from_slice(bytes).map_err(refused)?;
            env.set_object_array_element(&buffers, index, &buffer).map_err(refused)?;
            env.delete_local_ref(buffer).map_err(refused)?;
        }
        Ok(buffers.into_raw())
    }

    fn shapes(env, address: jlong, words: jint) -> jobject {
        // SAFETY: the frame belongs to this thread, and Java has its operands pinned.
        let shapes = unsafe { frame::shapes(frame_words(address, words)) }?;
        long_array(env, &shapes)
    }
}

/// # Safety
/// The address holds so many words, which nothing else uses while the result lives.
unsafe fn frame_words<'a>(address: jlong, words: jint) -> &'a mut [i64] {
    // SAFETY: by the contract above.
    unsafe { std::slice::from_raw_parts_mut(address as *mut i64, words as usize) }
}

/// # Safety
/// The address holds `count` elements while the result lives.
#[inline(always)]
unsafe fn run(address: jlong, dtype: DType, count: jlong) -> Result<Array> {
    let (mut array, count) = (Array::NOTHING, count as usize);
    // SAFETY: by the contract above.
    unsafe {
        array.point_at(
            dtype,
            &[count],
            &[1],
            address as *mut u8,
            count * dtype.width(),
        )
    }?;
    Ok(array)
}

/// # Safety
/// The address holds so many bytes.
unsafe fn clear(address: jlong, bytes: jlong, is_cold: bool) -> Result<()> {
    if bytes < LEAST_SHARED_BYTES {
        // SAFETY: by the contract above.
        unsafe { (address as *mut u8).write_bytes(0, bytes as usize) };
        return Ok(());
    }
    // SAFETY: by the contract above.
    let mut all = unsafe { run(address, DType::U8, bytes) }?.into_output();
    all.set_cold(is_cold);
    all.write_blocks(1, 1, |_, part: &mut [u8]| {
        part.fill(0);
        Ok(())
    })
}

/// Gives `body` a range of a Java primitive array whose elements are as wide as the type `held`.
fn with_elements(
    env: &mut JNIEnv,
    array: JObject,
    held: jint,
    (start, count): (jint, jint),
    release_mode: jint,
    body: impl FnOnce(Array) -> Result<()>,
) -> Result<()> {
    /// Ends the critical section, also after a panic.
    struct Critical(*mut jni_sys::JNIEnv, jobject, *mut std::ffi::c_void, jint);

    impl Drop for Critical {
        fn drop(&mut self) {
            let &mut Critical(env, array, elements, mode) = self;
            // SAFETY: it releases what `GetPrimitiveArrayCritical` gave, once.
            unsafe {
                (**env).ReleasePrimitiveArrayCritical.expect("JNI 1.2")(env, array, elements, mode)
            }
        }
    }

    let held = DType::from_code(held.into())?;
    let array = JPrimitiveArray::<i8>::from(array);
    let len = env.get_array_length(&array).map_err(refused)?;
    ensure!(
        start >= 0 && count >= 0 && count <= len - start,
        "wanted a range within an array of {len} elements, got {count} from {start}"
    );
    let (env, array) = (env.get_raw(), array.as_raw());
    let _forbidden = upcalls::Forbidden::begin();
    // SAFETY: the range was checked, and `body` makes no JNI call while the array is held.
    unsafe {
        let elements = (**env).GetPrimitiveArrayCritical.expect("JNI 1.2")(env, array, null_mut());
        if elements.is_null() {
            return Err(Error::OutOfMemory(len as usize * held.width()));
        }
        let _critical = Critical(env, array, elements, release_mode);
        body(run(
            elements as jlong + jlong::from(start) * held.width() as jlong,
            held,
            count.into(),
        )?)
    }
}

fn table_row(
    &Entry {
        name,
        listing,
        canonical,
        index,
        op,
    }: &Entry,
) -> String {
    let listing = match listing {
        Listing::Custom => "custom",
        Listing::Legacy => "legacy",
        Listing::Internal => "internal",
    };
    let count = |count: Option<usize>| count.map_or(-1, |count| count as i64);
    let [inputs, ints, floats] =
        [Kind::Input, Kind::Int, Kind::Float].map(|kind| count(op.required(kind)));
    // SameDiff needs a count, and a derived `_bp` op has a gradient for each input of its op.
    let outputs = count(op.outputs.or_else(|| op.forward?.required(Kind::Input)));
    let counts = format!("{inputs}\t{outputs}\t{ints}\t{floats}");
    let changes_inputs = u8::from(op.changes_inputs);
    let draws = u8::from(op.effect() == Effect::Random);
    let flags = format!(
        "{changes_inputs}\t{draws}\t{}",
        u8::from(op.has_float_formula())
    );
    format!("{name}\t{listing}\t{canonical}\t{index}\t{counts}\t{flags}")
}

fn longs(env: &mut JNIEnv, array: &JLongArray) -> Result<Vec<i64>> {
    let mut words = vec![0; env.get_array_length(array).map_err(refused)? as usize];
    env.get_long_array_region(array, 0, &mut words)
        .map_err(refused)?;
    Ok(words)
}

fn long_array(env: &mut JNIEnv, words: &[i64]) -> Result<jobject> {
    let array = env.new_long_array(words.len() as jint).map_err(refused)?;
    env.set_long_array_region(&array, 0, words)
        .map_err(refused)?;
    Ok(array.into_raw())
}

fn string_array(
    env: &mut JNIEnv,
    strings: impl ExactSizeIterator<Item: AsRef<str>>,
) -> Result<jobject> {
    let array = env
        .new_object_array(strings.len() as jint, "java/lang/String", JObject::null())
        .map_err(refused)?;
    for (index, string) in (0..).zip(strings) {
        let string = env.new_string(string).map_err(refused)?;
        env.set_object_array_element(&array, index, &string)
            .map_err(refused)?;
        env.delete_local_ref(string).map_err(refused)?;
    }
    Ok(array.into_raw())
}
