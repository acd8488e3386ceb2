//! One line of C for each slot, from which `every_slot.c` makes a call.

use super::each;
use super::width::{self, Width};
use crate::plan::{Function, Plan, Refusal};
use registry_xml::{CType, Declaration};

pub fn calls(plan: &Plan) -> String {
    let c_type = |ty: &CType| match width::of(plan.registry, ty) {
        Width::Void => "void",
        Width::Bits32 => "u32",
        Width::Bits64 => "u64",
        Width::Pointer => "word",
    };
    let lines = each(&plan.functions, |function| {
        let reach = match (function.exported_at, function.is_exported_on_windows()) {
            (_, true) => "LINKED",
            (Some(_), false) => "LINKED_ON_UNIX",
            (None, false) => "QUERIED",
        };
        let parameters = &function.signature.parameters;
        let types: Vec<_> = parameters.iter().map(|parameter| c_type(&parameter.ty)).collect();
        let types = if types.is_empty() { "void".to_owned() } else { types.join(", ") };
        let values = parameters.iter().enumerate().map(|(at, parameter)| {
            let value = role(function, at, parameter).unwrap_or("DISTINCT");
            format!("ARG({}, {at}, {value})", c_type(&parameter.ty))
        });
        let call = if matches!(function.refusal, Refusal::Silent) { "CALL_VOID" } else { "CALL" };
        let (name, returns) = (function.name, c_type(&function.signature.returns));
        format!("{call}({reach}, {returns}, {name}, ({types}), ({}))\n", values.collect::<Vec<_>>().join(", "))
    });
    format!("// CALL(how to reach it, result, name, parameter types, arguments)\n{lines}")
}

/// The arguments that a loader looks into need real values.
fn role(function: &Function, at: usize, parameter: &Declaration) -> Option<&'static str> {
    Some(match (at, &*parameter.name) {
        (_, "errcode_ret") => "ERRCODE",
        (_, "func_name") => "FUNCTION_NAME",
        (0, "properties") => "PROPERTIES",
        (_, "devices" | "event_list") if ["clCreateContext", "clWaitForEvents"].contains(&function.name) => "HANDLES",
        (0, name) if !name.starts_with("num_") => "HANDLE",
        _ => return None,
    })
}
