//! The objects that a program has: their names, their references, and what they belong to.

mod arguments;
mod callbacks;
mod object;
mod table;
mod tracker;

pub use arguments::Class;
pub use callbacks::{Loan, Observer};
pub use object::{Argument, Object, Reference, Standing};
pub use table::Objects;
pub use tracker::Tracker;
