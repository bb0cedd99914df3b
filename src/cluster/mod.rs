//! What the operator and `kubectl keenauth` share, so that they see the same: a config's document,
//! a stored plan, and the API server's objects and errors.

pub mod assemble;
pub mod flux;
pub mod key;
pub mod load;
pub mod nulls;
pub mod preview;
pub mod stored;
