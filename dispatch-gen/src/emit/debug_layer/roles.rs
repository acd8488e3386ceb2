//! What each parameter is to its function: a value, an array with its length, an output, and so on.

use super::catalog::Entry;
use super::exceptions::PARAMETER_NAMES;
use super::formats::{Formats, kind};
use crate::exceptions::lookup;
use anyhow::{Context, Result};
use registry_xml::{CType, Declaration};

/// Arrays that the registry does not declare `const`, though their function only reads them.
const READ_ONLY: &[&str] = &["mem_objects", "queues", "media_adapter_type", "reimport_props", "svm_pointers"];
/// Pointers to bytes that are worth showing, each with the parameter that gives their size.
const SMALL_VALUES: &[(&str, &str)] = &[
    ("arg_value", "arg_size"),
    ("pattern", "pattern_size"),
    ("spec_value", "spec_size"),
    ("param_value", "param_value_size"),
    ("input_value", "input_value_size"),
];

pub fn role(entry: &Entry, at: usize, formats: &Formats) -> Result<String> {
    let parameter = &entry.signature.parameters[at];
    let role = match (&parameter.ty, lookup(PARAMETER_NAMES, &parameter.name)) {
        (_, Some(table)) => format!("Value({})", formats.named_format(table)),
        (CType::Pointer { to, .. }, _) if is_input(parameter) => input(entry, at, to, formats)?,
        (CType::Pointer { to, .. }, _) => output(entry, at, to, formats)?,
        (ty, _) => format!("Value({})", formats.format(ty)?),
    };
    Ok(format!("Role::{role}"))
}

fn is_input(parameter: &Declaration) -> bool {
    match &parameter.ty {
        CType::Pointer { to, to_const } => {
            let points_to_inputs = matches!(**to, CType::Pointer { to_const: true, .. });
            *to_const || points_to_inputs || READ_ONLY.contains(&&*parameter.name)
        }
        _ => true,
    }
}

fn is_named(ty: &CType, wanted: &str) -> bool {
    matches!(ty, CType::Named(name) if name == wanted)
}

fn input(entry: &Entry, at: usize, target: &CType, formats: &Formats) -> Result<String> {
    let name = entry.signature.parameters[at].name.as_str();
    if is_named(target, "void") {
        return Ok(match lookup(SMALL_VALUES, name).and_then(|size| entry.find(size)) {
            Some(size) => format!("Bytes {{ size: {size} }}"),
            None if name == "buffer_create_info" => "BufferRegion".into(),
            None => "Value(Format::Address)".into(),
        });
    }
    if formats.is_property_list(target) {
        return Ok(format!("Properties {{ size: {} }}", formats.size(target)));
    }
    for (ty, role) in [("char", "Text"), ("cl_image_format", "ImageFormat"), ("cl_image_desc", "ImageDescription")] {
        if is_named(target, ty) {
            return Ok(role.into());
        }
    }
    Ok(match (target, length(entry, at)) {
        (CType::Pointer { to, .. }, Some(length)) if is_named(to, "char") => {
            format!("Texts {{ length: {length}, sizes: {:?} }}", entry.find("lengths"))
        }
        (_, Some(length)) => format!("Array({}, {length})", formats.element(target)?),
        (_, None) => "Value(Format::Address)".into(),
    })
}

fn output(entry: &Entry, at: usize, target: &CType, formats: &Formats) -> Result<String> {
    let name = entry.signature.parameters[at].name.as_str();
    if let ("param_value", Some(query)) = (name, entry.find("param_name")) {
        return Ok(format!("Answer {{ query: {query} }}"));
    }
    let is_scalar = matches!(target, CType::Named(ty) if ty.starts_with("cl_") || ty == "size_t");
    if name == "errcode_ret" {
        return Ok("Status".into());
    } else if !is_scalar || is_named(target, "cl_image_format") {
        return Ok("Value(Format::Address)".into());
    }
    let element = formats.element(target)?;
    let is_array = list_output(entry) == Some(at) || ["binary_status", "handles_ret"].contains(&name);
    match length(entry, at) {
        Some(length) if is_array || name.ends_with("_work_size") => Ok(format!("Output({element}, {length})")),
        _ => Ok(format!("Output({element}, Length::One)")),
    }
}

/// The length of the array at `at`.
fn length(entry: &Entry, at: usize) -> Option<String> {
    let name = entry.signature.parameters[at].name.as_str();
    if name.contains("_work_") {
        return Some(format!("Length::Dimensions({})", entry.find("work_dim")?));
    } else if name == "region" || name.ends_with("origin") {
        return Some("Length::Three".into());
    }
    Some(format!("Length::Given({})", count(entry, at)?))
}

/// An array's count is the nearest one before it. One vendor's function has it after the array.
fn count(entry: &Entry, at: usize) -> Option<usize> {
    let is_count = |parameter: &Declaration| {
        matches!(parameter.ty, CType::Named(_)) && (parameter.name.starts_with("num_") || parameter.name == "count")
    };
    entry.signature.parameters[..at].iter().rposition(is_count).or(entry.find("num_events_in_list"))
}

/// The list that a function fills. Its room stands before it, and a pointer for its length after it.
pub fn list_output(entry: &Entry) -> Option<usize> {
    let is_list = |window: &[Declaration]| {
        window[0].name.starts_with("num_") && !is_input(&window[1]) && window[2].name.starts_with("num_")
    };
    entry.signature.parameters.windows(3).position(is_list).map(|start| start + 1)
}

/// The list or the answer whose real length the function reports through the parameter after it.
pub fn produces(entry: &Entry) -> Option<String> {
    let (at, size) = match entry.find("param_value_size_ret") {
        Some(size_at) => (size_at - 1, "POINTER"),
        None => (list_output(entry)?, "4"),
    };
    Some(format!("Some(Produces {{ at: {at}, length_size: {size} }})"))
}

/// None for a function that returns its status.
pub fn returns(entry: &Entry, formats: &Formats) -> Result<Option<String>> {
    Ok(match &entry.signature.returns {
        ty if is_named(ty, "cl_int") => None,
        ty if is_named(ty, "void") => Some("Returns::Nothing".into()),
        ty => {
            let (format, status) = (formats.format(ty)?, entry.find("errcode_ret"));
            Some(format!("Returns::Value {{ format: {format}, status: {status:?} }}"))
        }
    })
}

/// The parameters through which a function takes handles.
pub fn handles(entry: &Entry) -> Result<Option<String>> {
    let mut list = Vec::new();
    for (at, parameter) in entry.signature.parameters.iter().enumerate() {
        let (kind, place) = match &parameter.ty {
            CType::Pointer { to, .. } if is_named(to, "cl_image_desc") => ("Memory", "InImageDescription".into()),
            CType::Pointer { to, .. } if is_input(parameter) => {
                let Some(kind) = kind(to) else { continue };
                let count = count(entry, at).with_context(|| format!("no rule counts {}", parameter.name))?;
                (kind, format!("InArray {{ count: {count} }}"))
            }
            ty => {
                let Some(kind) = kind(ty) else { continue };
                (kind, "Argument".into())
            }
        };
        list.push(format!("handles({at}, Kind::{kind}, Place::{place})"));
    }
    Ok(slice(list))
}

/// None if there are no items.
pub fn slice(items: Vec<String>) -> Option<String> {
    if items.is_empty() { None } else { Some(format!("&[{}]", items.join(", "))) }
}
