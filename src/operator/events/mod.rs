//! What is worth telling, and where it goes: Kubernetes Events and standard output.

pub mod audit;
pub mod recorder;
