//! Has Java set the memory limit, and free its dropped arrays, when a running op needs room.

use jarosite_base::memory;
use jni::JavaVM;
use jni_sys::{JNI_VERSION_1_8, jint};
use std::cell::Cell;
use std::ffi::c_void;
use std::sync::OnceLock;

static JVM: OnceLock<JavaVM> = OnceLock::new();

thread_local! {
    static IS_FORBIDDEN: Cell<bool> = const { Cell::new(false) };
}

#[unsafe(export_name = "JNI_OnLoad")]
extern "system" fn on_load(jvm: JavaVM, _: *mut c_void) -> jint {
    JVM.get_or_init(|| jvm);
    memory::set_collector(collect);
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

/// Does nothing on the pool's threads, which the JVM does not know.
fn collect() {
    let jvm = JVM.get().filter(|_| !IS_FORBIDDEN.get());
    let Some(mut env) = jvm.and_then(|jvm| jvm.get_env().ok()) else {
        return;
    };
    let called = env.call_static_method("dev/jarosite/internal/Reclaimer", "makeRoom", "()V", &[]);
    if called.is_err() {
        // The op goes on making JNI calls, and its own refusal says more.
        let _ = env.exception_clear();
    }
}
