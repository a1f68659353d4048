//! On Linux, links the release build of the command to start quickly: loading costs more than a small patch does.
//!
//! The C library is linked in, at a fixed address. Cargo has no stable way to ask for `crt-static` on one binary, so
//! this shadows the shared libraries with linker scripts that name the static ones. `link/order.ld` puts the code of
//! an apply on few pages. All this is done only if a trial program links and runs so. Set `HUNKIT_DYNAMIC` to opt out.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const SHADOWED: [&str; 7] = ["c", "m", "dl", "rt", "util", "pthread", "gcc_s"];
const STATIC_LIBRARIES: &str = "GROUP(-l:libc.a -l:libm.a -l:libgcc_eh.a -l:libgcc.a)\n";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=link/order.ld");
    println!("cargo::rerun-if-env-changed=HUNKIT_DYNAMIC");
    for argument in static_link_arguments().into_iter().flatten() {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
}

fn static_link_arguments() -> Option<[String; 4]> {
    let variable = |name| env::var(name).unwrap_or_default();
    let is_plain_release = variable("PROFILE") == "release"
        && variable("TARGET") == variable("HOST")
        && variable("TARGET").ends_with("-linux-gnu")
        && !variable("CARGO_FEATURE_CLI").is_empty()
        && ["HUNKIT_DYNAMIC", "CARGO_ENCODED_RUSTFLAGS", "RUSTC_LINKER"]
            .into_iter()
            .all(|name| variable(name).is_empty());
    let folder = PathBuf::from(variable("OUT_DIR"));
    is_plain_release.then_some(())?;
    SHADOWED.iter().try_for_each(|name| fs::write(folder.join(format!("lib{name}.so")), STATIC_LIBRARIES)).ok()?;
    let order = format!("-T{}/link/order.ld", variable("CARGO_MANIFEST_DIR"));
    let arguments = [format!("-L{}", folder.to_str()?), "-static".into(), "-no-pie".into(), order];
    let (source, program) = (folder.join("trial.rs"), folder.join("trial"));
    fs::write(&source, "fn main() { assert!(std::thread::spawn(|| panic!()).join().is_err()) }").ok()?;
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(source).arg("-o").arg(&program).args(arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
    let succeeds = |command: &mut Command| command.output().is_ok_and(|output| output.status.success());
    (succeeds(&mut rustc) && succeeds(&mut Command::new(program))).then_some(arguments)
}
