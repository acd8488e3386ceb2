//! The rules: which functions exist, how each is routed and refused, and where it is exported.

use crate::exceptions::{Exceptions, lookup};
use crate::slot_order::Slot;
use anyhow::{Context, Result, bail, ensure};
use registry_xml::{CType, Command, Extension, Registry, Signature, Version};
use std::collections::BTreeSet;

pub struct Plan<'a> {
    pub registry: &'a Registry,
    pub exceptions: &'a Exceptions,
    /// In slot order.
    pub functions: Vec<Function<'a>>,
    pub used_extensions: Vec<&'a Extension>,
}

pub struct Function<'a> {
    pub name: &'a str,
    pub signature: &'a Signature,
    pub core_since: Option<Version>,
    pub exported_at: Option<Version>,
    pub route: Route,
    /// Why the slow way is not generated.
    pub special_route: Option<&'static str>,
    pub refusal: Refusal,
}

/// What the first argument says about the driver.
#[derive(PartialEq)]
pub enum Route {
    Object {
        null_error: &'static str,
    },
    /// NULL means the default platform.
    Platform,
    NoHandle,
}

/// How a function reports an error.
pub enum Refusal {
    Status,
    ErrcodeRet,
    Null,
    Silent,
}

impl<'a> Plan<'a> {
    pub fn new(registry: &'a Registry, slots: &[Slot], exceptions: &'a Exceptions) -> Result<Self> {
        let has_slot = |name: &str| slots.iter().any(|slot| slot.name == name);
        for Command { name, .. } in &registry.commands {
            if let Some(version) = registry.core_version(name) {
                ensure!(
                    has_slot(name),
                    "{name} is core in OpenCL {version} but has no slot: append it to slot-order.txt"
                );
            }
        }
        for (name, _) in exceptions.special_routes {
            ensure!(has_slot(name), "{name} is listed with a special route but has no slot");
        }
        let functions = slots.iter().map(|slot| function(registry, slot, exceptions)).collect::<Result<_>>()?;
        let extension = |name: &&str| registry.extension(name).with_context(|| format!("the registry lacks {name}"));
        let used_extensions = exceptions.extensions.iter().map(extension).collect::<Result<_>>()?;
        Ok(Plan { registry, exceptions, functions, used_extensions })
    }

    /// The commands of the extensions in use, none of which has a slot.
    pub fn unslotted(&self) -> impl Iterator<Item = &'a Command> {
        let requires = self.used_extensions.iter().flat_map(|extension| &extension.requires);
        requires.flat_map(|require| &require.commands).filter_map(|name| self.registry.command(name))
    }

    pub fn export_versions(&self) -> BTreeSet<Version> {
        self.functions.iter().filter_map(|function| function.exported_at).collect()
    }
}

impl Function<'_> {
    /// `OpenCL.dll` leaves out the functions with an extension's suffix.
    pub fn is_exported_on_windows(&self) -> bool {
        self.exported_at.is_some() && !self.name.ends_with("KHR") && !self.name.ends_with("EXT")
    }
}

fn function<'a>(registry: &'a Registry, slot: &Slot, exceptions: &Exceptions) -> Result<Function<'a>> {
    let Command { name, signature } =
        registry.command(&slot.name).with_context(|| format!("{} has a slot but is not in the registry", slot.name))?;
    let special_route = lookup(exceptions.special_routes, name);
    let route = match signature.parameters.first().map(|first| &first.ty) {
        Some(CType::Named(ty)) if ty == "cl_platform_id" => Route::Platform,
        Some(CType::Named(ty)) => {
            lookup(exceptions.null_errors, ty).map_or(Route::NoHandle, |null_error| Route::Object { null_error })
        }
        _ => Route::NoHandle,
    };
    ensure!(
        route != Route::NoHandle || special_route.is_some(),
        "no rule routes {name}: its first parameter is not a handle, so list it in exceptions.rs and give it a special route"
    );
    let refusal = match &signature.returns {
        CType::Named(ty) if ty == "cl_int" => Refusal::Status,
        CType::Named(ty) if ty == "void" => Refusal::Silent,
        _ if signature.parameters.iter().any(|parameter| parameter.name == "errcode_ret") => Refusal::ErrcodeRet,
        CType::Pointer { .. } => Refusal::Null,
        _ => bail!("no rule says how {name} reports an error"),
    };
    let core_since = registry.core_version(name);
    Ok(Function {
        name,
        signature,
        core_since,
        exported_at: slot.exported_at.or(core_since),
        route,
        special_route,
        refusal,
    })
}
