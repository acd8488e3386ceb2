//! The functions that the loader has for each slot.

use super::{each, rust};
use crate::plan::{Function, Plan, Refusal, Route};

pub fn entry(plan: &Plan) -> String {
    let functions = each(&plan.functions, |function| {
        let export = match (function.exported_at, function.is_exported_on_windows()) {
            (_, true) => "#[unsafe(no_mangle)]\n",
            (Some(_), false) => "#[cfg_attr(not(windows), unsafe(no_mangle))]\n",
            (None, false) => "",
        };
        let target = match function.route {
            Route::NoHandle => format!("slow_way(slot::{})", function.name),
            _ => format!("by_handle(slot::{}, {})", function.name, handle(function)),
        };
        export.to_owned() + &rust::definition(function, &call(function, &target))
    });
    let extensions = plan.functions.iter().enumerate().filter(|(_, function)| function.core_since.is_none());
    format!(
        "\n//! What programs call.\n\nuse crate::gates::{{by_handle, slow_way}};\nuse cl_abi::*;\n\n{functions}\
         /// The entry point of a slot that belongs to an extension.\n\
         {}",
        by_slot("extension_function", extensions)
    )
}

pub fn first_call(plan: &Plan) -> String {
    let functions = each(&plan.functions, |function| {
        rust::definition(function, &call(function, &format!("after_startup(slot::{})", function.name)))
    });
    format!(
        "\n//! The slow way until start-up has ended.\n\nuse crate::startup::after_startup;\nuse cl_abi::*;\n\n{functions}{}",
        table(plan, |function| format!("{},", function.name))
    )
}

pub fn routed(plan: &Plan) -> String {
    let functions = each(plan.functions.iter().filter(|function| function.by_hand.is_none()), |function| {
        let (name, handle) = (function.name, handle(function));
        let (prelude, null_error) = match function.route {
            Route::Object { null_error } => (String::new(), null_error),
            _ => (format!("let {handle} = or_default({handle});"), "CL_INVALID_PLATFORM"),
        };
        let lookup = format!("driver_function(slot::{name}, {handle}, {null_error})");
        let (forward, refusal) = (call(function, "function"), rust::refusal(function, "error"));
        let body = match function.refusal {
            Refusal::Silent => format!("if let Ok(function) = {lookup} {{ {forward} }}"),
            Refusal::Null => format!("match {lookup} {{ Ok(function) => {forward}, Err(_) => {refusal} }}"),
            _ => format!("match {lookup} {{ Ok(function) => {forward}, Err(error) => {refusal} }}"),
        };
        rust::definition(function, &(prelude + &body))
    });
    let table = table(plan, |function| match function.by_hand {
        Some(reason) => format!("\n// By hand: {reason}.\n{0}: by_hand::{0},\n", function.name),
        None => format!("{},", function.name),
    });
    format!(
        "\n//! The end of the slow way, below all layers.\n\n\
         use crate::{{by_hand, guards::driver_function, platforms::or_default}};\nuse cl_abi::*;\n\n{functions}{table}"
    )
}

pub fn shortcuts(plan: &Plan) -> String {
    let by_handle =
        || plan.functions.iter().enumerate().filter(|(_, function)| !matches!(function.route, Route::NoHandle));
    let functions = each(by_handle(), |(_, function)| {
        rust::definition(function, &call(function, &format!("shortcut(slot::{}, {})", function.name, handle(function))))
    });
    format!(
        "\n//! What the lowest layer calls, for a slot that would go the direct way if it had no layer.\n\n\
         use crate::gates::shortcut;\nuse cl_abi::*;\n\n{functions}{}",
        by_slot("function", by_handle())
    )
}

/// Unlike a table, this costs no relocations when the library is opened.
fn by_slot<'a>(name: &str, functions: impl Iterator<Item = (usize, &'a Function<'a>)>) -> String {
    let arms = each(functions, |(slot, function)| format!("{slot} => {} as *mut c_void,", function.name));
    format!("pub fn {name}(slot: usize) -> Option<*mut c_void> {{ Some(match slot {{ {arms} _ => return None }}) }}\n")
}

fn handle<'a>(function: &Function<'a>) -> &'a str {
    &function.signature.parameters[0].name
}

fn call(function: &Function, target: &str) -> String {
    format!("{target}({})", rust::arguments(function.signature))
}

fn table(plan: &Plan, field: impl Fn(&Function) -> String) -> String {
    format!("pub static TABLE: Dispatch = Dispatch {{ {} }};\n", each(&plan.functions, field))
}
