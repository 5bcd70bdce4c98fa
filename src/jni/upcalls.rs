//! What a running call asks of Java: to set the memory limit, to free its dropped arrays, and
//! whether the thread has been interrupted.

use jarosite_base::memory;
use jni::objects::JValue;
use jni::{JNIEnv, JavaVM};
use jni_sys::{JNI_VERSION_1_8, jint, jlong};
use std::cell::Cell;
use std::ffi::c_void;
use std::sync::OnceLock;

const LOCAL_REFERENCES: jint = 8;

static JVM: OnceLock<JavaVM> = OnceLock::new();

thread_local! {
    static IS_FORBIDDEN: Cell<bool> = const { Cell::new(false) };
}

#[unsafe(export_name = "JNI_OnLoad")]
extern "system" fn on_load(jvm: JavaVM, _: *mut c_void) -> jint {
    JVM.get_or_init(|| jvm);
    memory::set_collector(collect);
    jarosite_compiler::set_interrupt_poll(is_interrupted);
    JNI_VERSION_1_8
}

/// Keeps this thread from calling Java while it lives, as a critical section of JNI demands.
pub struct Forbidden(());

impl Forbidden {
    pub fn begin() -> Self {
        IS_FORBIDDEN.set(true);
        Self(())
    }
}

impl Drop for Forbidden {
    fn drop(&mut self) {
        IS_FORBIDDEN.set(false);
    }
}

fn collect(bytes: usize) {
    let bytes = [JValue::Long(bytes as jlong)];
    call_java(|env| {
        env.call_static_method(
            "dev/jarosite/internal/Reclaimer",
            "makeRoom",
            "(J)V",
            &bytes,
        )?
        .v()
    });
}

fn is_interrupted() -> bool {
    let ask = |env: &mut JNIEnv| {
        let signature = "()Ljava/lang/Thread;";
        let thread = env.call_static_method("java/lang/Thread", "currentThread", signature, &[])?;
        env.call_method(thread.l()?, "isInterrupted", "()Z", &[])?
            .z()
    };
    call_java(ask) == Some(true)
}

/// Does nothing on the pool's threads, which the JVM does not know. One native call can come here
/// any number of times, so local references get a frame of their own.
fn call_java<R>(call: impl FnOnce(&mut JNIEnv) -> jni::errors::Result<R>) -> Option<R> {
    let mut env = JVM.get().filter(|_| !IS_FORBIDDEN.get())?.get_env().ok()?;
    let result = env.with_local_frame(LOCAL_REFERENCES, call);
    if result.is_err() {
        // The op goes on making JNI calls, and its own refusal says more.
        let _ = env.exception_clear();
    }
    result.ok()
}
