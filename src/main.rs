//! The `hunkit` command.

fn main() -> std::process::ExitCode {
    hunkit::cli::run(std::env::args_os().collect()).into()
}
