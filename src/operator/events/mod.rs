//! What is worth telling, and where it goes: Kubernetes Events, and the audit log on standard output.

mod audit;
pub mod changes;
mod event;
mod recorder;

pub use audit::{AuditLines, AuditLog};
pub use event::{Event, EventKind};
pub use recorder::Recorder;
