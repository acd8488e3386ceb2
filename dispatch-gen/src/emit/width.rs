//! How much room an argument takes, which matters on 32-bit targets.

use super::rust::BASIC_TYPES;
use registry_xml::{CType, Registry, TypeKind};

#[derive(Clone, Copy, PartialEq)]
pub enum Width {
    Void,
    Bits32,
    Bits64,
    Pointer,
}

pub fn of(registry: &Registry, ty: &CType) -> Width {
    let CType::Named(name) = ty else { return Width::Pointer };
    match (BASIC_TYPES.iter().find(|(c, ..)| c == name), registry.type_definition(name).map(|found| &found.kind)) {
        (Some((_, "usize" | "isize", _)), _) => Width::Pointer,
        (Some((.., 0)), _) => Width::Void,
        (Some((.., 8)), _) => Width::Bits64,
        (None, Some(TypeKind::Alias(target))) => of(registry, target),
        (None, Some(TypeKind::Handle(_))) => Width::Pointer,
        _ => Width::Bits32,
    }
}
