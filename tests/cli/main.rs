//! Tests through the real binary. They are one program, so that it is linked once.
//! Those marked `#[ignore]` need the lab's servers, and `.ci/run` runs them.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod cpms;
mod examples;
mod fix;
mod install_dir;
mod lab;
mod support;
