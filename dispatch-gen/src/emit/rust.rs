//! Spells the registry's types and signatures in Rust.

use crate::plan::{Function, Refusal};
use registry_xml::{CType, Signature, Version};

/// C's own types: the Rust spelling, and the size where pointers have four bytes.
pub const BASIC_TYPES: &[(&str, &str, usize)] = &[
    ("void", "c_void", 0),
    ("char", "c_char", 1),
    ("unsigned char", "u8", 1),
    ("int", "i32", 4),
    ("unsigned int", "u32", 4),
    ("int32_t", "i32", 4),
    ("uint32_t", "u32", 4),
    ("int64_t", "i64", 8),
    ("uint64_t", "u64", 8),
    ("intptr_t", "isize", 4),
    ("size_t", "usize", 4),
];

pub fn named(name: &str) -> &str {
    BASIC_TYPES.iter().find(|(c, ..)| *c == name).map_or(name, |(_, rust, _)| rust)
}

pub fn ty(c_type: &CType) -> String {
    match c_type {
        CType::Named(name) => named(name).to_owned(),
        CType::Pointer { to, to_const } => format!("*{} {}", if *to_const { "const" } else { "mut" }, ty(to)),
        CType::Array { of, length } => format!("[{}; crate::{length}]", ty(of)),
        CType::Callback(signature) => format!("Option<{}>", function_type(signature)),
    }
}

pub fn function_type(signature: &Signature) -> String {
    let types: Vec<_> = signature.parameters.iter().map(|parameter| ty(&parameter.ty)).collect();
    format!("unsafe extern \"system\" fn({}){}", types.join(", "), returns(signature))
}

pub fn returns(signature: &Signature) -> String {
    match &signature.returns {
        CType::Named(name) if name == "void" => String::new(),
        other => format!(" -> {}", ty(other)),
    }
}

pub fn parameters(signature: &Signature) -> String {
    let list: Vec<_> = signature.parameters.iter().map(|p| format!("{}: {}", identifier(&p.name), ty(&p.ty))).collect();
    list.join(", ")
}

pub fn arguments(signature: &Signature) -> String {
    signature.parameters.iter().map(|parameter| identifier(&parameter.name)).collect::<Vec<_>>().join(", ")
}

pub fn definition(function: &Function, body: &str) -> String {
    let (name, signature) = (function.name, function.signature);
    format!("pub unsafe extern \"system\" fn {name}({}){} {{ {body} }}\n\n", parameters(signature), returns(signature))
}

/// The expression with which a function reports the error `code`.
pub fn refusal(function: &Function, code: &str) -> String {
    match function.refusal {
        Refusal::Status => code.to_owned(),
        Refusal::ErrcodeRet => format!("refuse({code}, errcode_ret)"),
        Refusal::Null => "core::ptr::null_mut()".to_owned(),
        Refusal::Silent => String::new(),
    }
}

/// The arms of a match on the slot. Unlike a table, that costs no relocations when the library is opened.
pub fn addresses<'a>(functions: impl Iterator<Item = (usize, &'a Function<'a>)>) -> String {
    super::each(functions, |(slot, function)| format!("{slot} => {} as *const () as usize,", function.name))
}

pub fn version(Version { major, minor }: Version) -> String {
    format!("Version::new({major}, {minor})")
}

fn identifier(name: &str) -> String {
    if ["type", "ref", "fn", "in"].contains(&name) { format!("r#{name}") } else { name.to_owned() }
}
