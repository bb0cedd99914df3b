//! The limits on a whole document. Limits on single fields are in the tables of `kinds`.

pub const RESOURCES: usize = 5_000;
/// Bytes of compact JSON.
pub const BYTES: usize = 10 << 20;
/// JSON values in one resource, one warning or one other top-level field.
pub const VALUES: usize = 200_000;
pub const WARNINGS: usize = 15_000;
/// Levels of nesting. It is below serde_json's 128, so that a value still parses inside a plan.
pub(super) const DEPTH: usize = 100;
/// Problems reported at once. It keeps an error reply small whatever was sent.
pub(super) const PROBLEMS: usize = 100;
/// Bytes of a pointer below which problems and differences are no longer told apart. Each one
/// repeats the names above it, so without a bound one long name could multiply a reply's size.
pub const POINTER: usize = 256;
/// Bytes of a kind or a key that our tables do not judge. Each change, warning and message about
/// a resource repeats them.
pub const NAME: usize = 256;
