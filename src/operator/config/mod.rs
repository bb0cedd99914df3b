//! The reconcile of one KeenauthConfig: observe, decide and act.

pub mod act;
pub mod decide;
pub mod observe;
pub mod worker;
