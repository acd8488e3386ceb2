//! The dispatch table: its signatures, its slots, its structure and its stubs.

use super::{each, rust};
use crate::plan::Plan;

pub fn signatures(plan: &Plan) -> String {
    let slotted = plan.functions.iter().map(|function| (function.name, function.signature));
    let all = slotted.chain(plan.unslotted().map(|command| (&*command.name, &command.signature)));
    let types = each(all, |(name, signature)| format!("pub type {name} = {};\n", rust::function_type(signature)));
    format!("\n//! The type of each function.\n\nuse crate::*;\n\n{types}")
}

pub fn slots(plan: &Plan) -> String {
    let constants = each(plan.functions.iter().enumerate(), |(index, function)| {
        format!("pub const {0}: Slot<signature::{0}> = Slot::new({index});\n", function.name)
    });
    format!("\n//! The place of each function in a dispatch table.\n\nuse crate::{{Slot, signature}};\n\n{constants}")
}

pub fn dispatch(plan: &Plan) -> String {
    let count = plan.functions.len();
    let fields = each(&plan.functions, |function| format!("pub {0}: signature::{0},\n", function.name));
    format!(
        "\nuse crate::signature;\n\npub const SLOT_COUNT: usize = {count};\n\n\
         /// A `cl_icd_dispatch` of full length with no NULL in it.\n\
         #[repr(C)]\n#[derive(Clone, Copy)]\npub struct Dispatch {{ {fields} }}\n"
    )
}

pub fn missing(plan: &Plan) -> String {
    let stubs = each(&plan.functions, |f| rust::definition(f, &rust::refusal(f, "CL_INVALID_OPERATION")));
    let fields = each(&plan.functions, |function| format!("{},", function.name));
    let arms = rust::addresses(plan.functions.iter().enumerate());
    format!(
        "\n//! Stand-ins for the functions that a driver lacks.\n#![allow(unused_variables)]\n\nuse crate::*;\n\n\
         {stubs}pub const TABLE: Dispatch = Dispatch {{ {fields} }};\n\n\
         /// Unlike the table, this costs no relocations when a library is opened.\n\
         pub fn address(slot: usize) -> usize {{ match slot {{ {arms} _ => 0 }} }}\n"
    )
}

pub fn each_function(plan: &Plan) -> String {
    let lines = each(&plan.functions, |function| {
        let (parameters, returns) = (rust::parameters(function.signature), rust::returns(function.signature));
        format!("            fn {}({parameters}){returns};\n", function.name)
    });
    format!(
        "\n/// Calls a macro with the declaration of every function that has a slot, in slot order.\n\
         #[macro_export]\n#[rustfmt::skip]\nmacro_rules! each_function {{\n    ($callback:ident) => {{\n        \
         $callback! {{\n{lines}        }}\n    }};\n}}\n"
    )
}
