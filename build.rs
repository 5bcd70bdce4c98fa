//! Records the target and the compiler, which `NativeOps.buildInfo()` reports.

use std::{env, process::Command};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let compiler = Command::new(env::var("RUSTC")?).arg("--version").output()?;
    let compiler = String::from_utf8(compiler.stdout)?;
    let target = env::var("TARGET")?;
    println!(
        "cargo::rustc-env=JAROSITE_BUILD={target}, {}",
        compiler.trim()
    );
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
