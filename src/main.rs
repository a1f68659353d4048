//! The `hunkit` command.

/// A data set's rows make many small allocations on every core. The library leaves this choice to its user.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    hunkit::cli::run(std::env::args_os().collect()).into()
}
