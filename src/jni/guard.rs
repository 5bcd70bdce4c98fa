//! Declares native methods, and turns their errors and panics into exceptions.

use jarosite_base::memory::{limit, live_bytes};
use jarosite_base::{Error, Result, invalid};
use jni::JNIEnv;
use jni_sys::{jboolean, jint, jlong, jobject};
use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::ptr::null_mut;

/// What a native method returns once it has thrown.
pub trait Void {
    const VOID: Self;
}

impl Void for () {
    const VOID: Self = ();
}

impl Void for jboolean {
    const VOID: Self = 0;
}

impl Void for jint {
    const VOID: Self = 0;
}

impl Void for jlong {
    const VOID: Self = 0;
}

impl Void for jobject {
    const VOID: Self = null_mut();
}

/// A call into the JVM that failed, as the engine's error.
pub fn refused(error: jni::errors::Error) -> Error {
    invalid!("{error}")
}

/// Turns an error or a panic into an exception: the one place where either reaches the JVM.
#[inline]
pub fn guard<R: Void>(env: &mut JNIEnv, body: impl FnOnce(&mut JNIEnv) -> Result<R>) -> R {
    match panic::catch_unwind(AssertUnwindSafe(|| body(env))) {
        Ok(Ok(value)) => return value,
        Ok(Err(error)) => throw(env, exception_for(&error), &describe(&error)),
        Err(cause) => throw(
            env,
            "java/lang/IllegalStateException",
            &describe_panic(&*cause),
        ),
    }
    R::VOID
}

fn exception_for(error: &Error) -> &'static str {
    match error {
        Error::Invalid(_) | Error::Unknown => "java/lang/IllegalArgumentException",
        Error::OutOfMemory(_) => "java/lang/OutOfMemoryError",
        Error::State(_) => "java/lang/IllegalStateException",
        Error::Interrupted => "java/util/concurrent/CancellationException",
        Error::Range(_) => "java/lang/IndexOutOfBoundsException",
        Error::Unsupported(_) => "dev/jarosite/TensorFlowException",
    }
}

fn describe(error: &Error) -> String {
    match *error {
        // The call's own temporaries have been freed by now.
        Error::OutOfMemory(_) => format!(
            "{error}: {} are in use beside this call's own, and the limit is {} (the memory of \
             the machine or container, less what the JVM needs)",
            live_bytes(),
            limit()
        ),
        _ => error.to_string(),
    }
}

#[cold]
fn throw(env: &mut JNIEnv, class: &str, message: &str) {
    // If an exception is pending, or throwing fails and leaves one, that one reaches the caller.
    if env.exception_check().is_ok_and(|is_pending| !is_pending) {
        let _ = env.throw_new(class, message);
    }
}

fn describe_panic(cause: &(dyn Any + Send)) -> String {
    let text = cause.downcast_ref::<String>().map(String::as_str);
    let text = text
        .or(cause.downcast_ref::<&str>().copied())
        .unwrap_or("no message");
    format!("a fault in Jarosite's engine, worth reporting: {text}")
}

macro_rules! natives {
    ($(
        fn $name:ident($env:pat_param $(, $argument:ident: $type:ty)*) $(-> $returned:ty)? $body:block
    )+) => {$(
        #[allow(non_snake_case)]
        #[unsafe(export_name = concat!("Java_dev_jarosite_internal_NativeOps_", stringify!($name)))]
        extern "system" fn $name(mut env: jni::JNIEnv, _: jni::objects::JClass $(, $argument: $type)*) $(-> $returned)? {
            $crate::jni::guard::guard(&mut env, |$env| $body)
        }
    )+};
}

pub(super) use natives;
