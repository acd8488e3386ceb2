//! The functions that the debug layer wraps.

use super::exceptions::{CHANGES, Change, INTERNAL_EXTENSIONS};
use crate::plan::Plan;
use registry_xml::Signature;

pub struct Entry<'a> {
    pub name: &'a str,
    pub signature: Signature,
    pub reach: Reach,
}

/// How a program reaches a function.
pub enum Reach {
    Slot,
    Address,
    /// By address, from a driver that has this change.
    AddressSince(&'static Change),
    /// By address, from a driver that does not have it yet.
    AddressBefore(&'static Change),
}

impl Entry<'_> {
    /// The position of the parameter of that name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.signature.parameters.iter().position(|parameter| parameter.name == name)
    }
}

pub fn entries<'a>(plan: &Plan<'a>) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    for function in &plan.functions {
        entries.push(Entry { name: function.name, signature: function.signature.clone(), reach: Reach::Slot });
    }
    for command in &plan.registry.commands {
        let (name, signature) = (command.name.as_str(), command.signature.clone());
        if is_internal(plan, name) || plan.functions.iter().any(|function| function.name == name) {
            continue;
        }
        let applies = |change: &&Change| name.starts_with(change.function_prefix) && name != change.except;
        let Some(change) = CHANGES.iter().find(applies) else {
            entries.push(Entry { name, signature, reach: Reach::Address });
            continue;
        };
        if let Some(added) = change.added {
            let mut older = signature.clone();
            older.parameters.retain(|parameter| parameter.name != added);
            entries.push(Entry { name, signature: older, reach: Reach::AddressBefore(change) });
        }
        entries.push(Entry { name, signature, reach: Reach::AddressSince(change) });
    }
    entries
}

fn is_internal(plan: &Plan, command: &str) -> bool {
    let extensions = INTERNAL_EXTENSIONS.iter().filter_map(|name| plan.registry.extension(name));
    extensions.flat_map(|extension| &extension.requires).any(|block| block.commands.iter().any(|name| name == command))
}
