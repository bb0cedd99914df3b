//! Shows a plan to a reviewer, as terminal text or as Markdown. No I/O and no clock.
//!
//! Both forms print one outline, so they cannot disagree about what a plan does.

mod diff;
pub mod escape;
mod filter;
mod line;
mod markdown;
mod outline;
mod review;
mod text;
mod values;
pub mod words;

pub use filter::Filter;
pub use review::Review;
