//! The types that the generated functions and constants need.

use super::{constants, each, rust};
use crate::{exceptions::lookup, plan::Plan};
use anyhow::{Context, Result, bail, ensure};
use registry_xml::{CType, Signature, TypeKind};
use std::collections::BTreeMap;

pub fn types(plan: &Plan) -> Result<String> {
    let mut definitions = Definitions { plan, by_name: BTreeMap::new() };
    let slotted = plan.functions.iter().map(|function| (function.name, function.signature));
    for (name, signature) in slotted.chain(plan.unslotted().map(|command| (&*command.name, &command.signature))) {
        definitions.add_signature(signature).with_context(|| format!("in {name}"))?;
    }
    for (ty, _) in constants::typed_blocks(plan)? {
        definitions.add_named(ty)?;
    }
    // No function takes it, but version queries answer with it.
    if plan.registry.type_definition("cl_name_version").is_some() {
        definitions.add_named("cl_name_version")?;
    }
    Ok(format!("\npub use core::ffi::{{c_char, c_void}};\n\n{}", each(definitions.by_name.values(), String::clone)))
}

struct Definitions<'a> {
    plan: &'a Plan<'a>,
    by_name: BTreeMap<String, String>,
}

impl Definitions<'_> {
    fn add_signature(&mut self, signature: &Signature) -> Result<()> {
        for ty in signature.parameters.iter().map(|parameter| &parameter.ty).chain([&signature.returns]) {
            if let CType::Named(name) = ty {
                let kind = self.plan.registry.type_definition(name).map(|definition| &definition.kind);
                let is_sized = !matches!(kind, Some(TypeKind::Foreign | TypeKind::Struct(_)))
                    || lookup(self.plan.exceptions.foreign_values, name).is_some();
                ensure!(is_sized, "no rule says how to pass {name} by value");
            }
            self.add(ty)?;
        }
        Ok(())
    }

    fn add(&mut self, ty: &CType) -> Result<()> {
        match ty {
            CType::Named(name) => self.add_named(name),
            CType::Pointer { to: inner, .. } | CType::Array { of: inner, .. } => self.add(inner),
            CType::Callback(signature) => self.add_signature(signature),
        }
    }

    fn add_named(&mut self, name: &str) -> Result<()> {
        if rust::named(name) != name || self.by_name.contains_key(name) {
            return Ok(());
        }
        let opaque = |name: &str| format!("#[repr(C)]\npub struct {name} {{ _opaque: [u8; 0] }}\n");
        let alias = |target: &str| format!("pub type {name} = {target};\n");
        let text =
            match &self.plan.registry.type_definition(name).with_context(|| format!("{name} is not defined"))?.kind {
                TypeKind::Alias(target) => {
                    self.add(target)?;
                    alias(&rust::ty(target))
                }
                TypeKind::Handle(structure) => opaque(structure) + &alias(&format!("*mut {structure}")),
                TypeKind::Struct(members) => {
                    members.iter().try_for_each(|member| self.add(&member.ty))?;
                    let fields = each(members, |member| format!("pub {}: {},", member.name, rust::ty(&member.ty)));
                    format!("#[repr(C)]\n#[derive(Clone, Copy)]\npub struct {name} {{ {fields} }}\n")
                }
                TypeKind::Foreign | TypeKind::Incomplete => {
                    lookup(self.plan.exceptions.foreign_values, name).map_or_else(|| opaque(name), alias)
                }
                TypeKind::Basic | TypeKind::Macro(_) => bail!("no rule spells {name} in Rust"),
            };
        self.by_name.insert(name.to_owned(), text);
        Ok(())
    }
}
