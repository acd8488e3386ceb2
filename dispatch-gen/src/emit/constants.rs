//! The integer constants of core OpenCL and of the extensions in use, each with its type.

use super::rust;
use crate::{exceptions::lookup, plan::Plan};
use anyhow::{Context, Result, bail};
use registry_xml::{EnumValue, Require, TypeKind};
use std::collections::BTreeSet;

/// The block of C's numeric limits and mathematical constants, which no call takes.
const LIMITS: &str = "Constants";

pub fn constants(plan: &Plan) -> Result<String> {
    let mut text = String::from("\nuse crate::*;\n\n");
    let mut written = BTreeSet::new();
    for (ty, block) in typed_blocks(plan)? {
        for enumerant in block.enums.iter().filter_map(|name| plan.registry.enumerant(name)) {
            let value = match &enumerant.value {
                EnumValue::Integer(number @ ..256) => number.to_string(),
                EnumValue::Integer(number) => format!("{number:#X}"),
                EnumValue::Bit(bit) => format!("1 << {bit}"),
                EnumValue::Expression(other) if plan.registry.enumerant(other).is_some() => other.clone(),
                // Casts that end property lists; plain 0 serves.
                EnumValue::Expression(_) => continue,
            };
            if written.insert(&enumerant.name) {
                let ty = if enumerant.name.ends_with("_NAME_SIZE") { "usize" } else { rust::named(ty) };
                text += &format!("pub const {}: {ty} = {value};\n", enumerant.name);
            }
        }
    }
    Ok(text + &icd2_tag(plan)?)
}

/// Each block of constants, with the type that its comment names.
pub fn typed_blocks<'a>(plan: &Plan<'a>) -> Result<Vec<(&'a str, &'a Require)>> {
    let core = plan.registry.features.iter().flat_map(|feature| &feature.requires);
    let blocks = core.chain(plan.used_extensions.iter().flat_map(|extension| &extension.requires));
    let is_alias =
        |word: &&str| matches!(plan.registry.type_definition(word).map(|t| &t.kind), Some(TypeKind::Alias(_)));
    blocks
        .filter(|block| !block.enums.is_empty() && block.comment != LIMITS)
        .map(|block| {
            let named = block.comment.split(' ').find(is_alias);
            let ty = named.or(lookup(plan.exceptions.constant_types, &block.comment));
            Ok((
                ty.with_context(|| format!("no rule gives a type to {} (\"{}\")", block.enums[0], block.comment))?,
                block,
            ))
        })
        .collect()
}

fn icd2_tag(plan: &Plan) -> Result<String> {
    let Some(TypeKind::Macro(source)) = plan.registry.type_definition("CL_ICD2_TAG_KHR").map(|tag| &tag.kind) else {
        bail!("the registry lacks CL_ICD2_TAG_KHR");
    };
    let values: Vec<_> = source.split(')').filter(|piece| piece.starts_with("0x")).collect();
    let [narrow, wide] = values[..] else { bail!("CL_ICD2_TAG_KHR should have a 32-bit and a 64-bit value") };
    let definition = |bits, value| {
        format!("#[cfg(target_pointer_width = \"{bits}\")]\npub const CL_ICD2_TAG_KHR: usize = {value};\n")
    };
    Ok(definition(32, narrow) + &definition(64, wide))
}
