//! shiftvet checks that every machine of an OpenShift cluster can be created, before anything is built.
//! The command line is the only public interface; docs/architecture.md describes the rest.

mod cli;
mod cloud;
mod cluster;
mod error;
mod facts;
mod files;
mod finding;
mod fix;
mod install_config;
mod installer;
mod judge;
mod machine_api;
mod plan;
mod release;
mod render;
mod report;
mod rollout;
mod schema;
mod settings;
mod source;

// Judging a fleet is mostly small allocations on several threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::run()
}
