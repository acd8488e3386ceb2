//! One library that is a driver or a layer, as the script beside it says. Tests copy it once for each mock.
//!
//! It writes what happens to it into `journal`, in its own folder. Its functions share the safety contract that
//! `cl_abi` states, which covers their unsafe operations.
#![allow(non_snake_case, unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]

mod call;
mod exports;
mod functions;
mod icd;
mod layer;
mod pretend;
mod stage;
mod table;
mod target;
