//! Starts the real parts for the tests, the demo and the benchmarks: `keenauth serve`, a
//! Kubernetes control plane and the operator, all on loopback.
//!
//! Everything is synchronous, and panics where it cannot go on. A process that is dropped by a
//! panic prints the end of its log.

mod cluster;
mod command;
mod demo;
mod generated;
mod http;
mod operator;
mod pipe;
mod process;
mod proxy;
mod sandbox;
mod service;
mod streams;
mod user;
mod wait;

pub use cluster::{Cluster, ClusterOptions, PEOPLE};
pub use command::{Cmd, Output};
pub use demo::walk_through;
pub use generated::assert_generated;
pub use http::{Http, Reply};
pub use operator::Operator;
pub use pipe::Pipe;
pub use process::Process;
pub use proxy::{Action, Held, Proxy, Record, Request};
pub use sandbox::{Port, binaries, repository, temp_dir, unique};
pub use service::{Environment, Service};
pub use streams::Streams;
pub use user::{Refused, User};
pub use wait::{wait_for, wait_for_ok, wait_until};
