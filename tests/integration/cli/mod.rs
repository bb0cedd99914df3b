//! `keenauth config`, and how a plan is shown.

mod applying;
mod as_written;
mod docs;
mod exporting;
mod files;
pub mod fixtures;
mod habits;
pub mod hidden;
mod hostile;
mod manifests;
mod offline;
mod picture;
mod planning;
mod published_schema;
mod references;
mod rendering;
pub mod transcript;
mod untrusted_text;
mod workflow;
