//! Finds out how much of an ICD 1 driver's table can be used.

use super::{CodeMap, Target};
use crate::os;
use cl_abi::{SLOT_COUNT, Version, slot_name, slot_names};

/// A slot whose own content must not be called.
#[derive(Clone, Copy)]
pub struct Patch {
    pub slot: usize,
    /// What to call instead, or zero.
    pub function: usize,
}

pub struct Survey {
    pub table: usize,
    /// How many slots belong to the table.
    pub length: usize,
    /// What serves each slot, or zero.
    pub functions: Box<[usize; SLOT_COUNT]>,
    pub patches: Vec<Patch>,
    /// The memory at the table's address, as far as it is readable.
    words: Vec<usize>,
}

impl Survey {
    /// Takes the slots of OpenCL 1.0, which are needed to ask for the real version.
    pub fn new(table: usize, code: &mut CodeMap) -> Self {
        let words = os::read_words(table, SLOT_COUNT);
        let mut survey = Survey { table, length: 0, functions: Box::new([0; SLOT_COUNT]), patches: Vec::new(), words };
        survey.take_declared(Version::FIRST, code);
        survey
    }

    /// Takes the slots that `version` promises, and then more for as long as they look like the driver's. Real
    /// drivers both understate their version and keep other data behind a short table.
    pub fn extend(&mut self, version: Version, code: &mut CodeMap) {
        self.take_declared(version, code);
        while let Some(&address) = self.words.get(self.length) {
            let goes_on = address == 0
                || matches!(code.known_target(address), Some(Target::Driver | Target::Elsewhere))
                || is_bound_by_name(address, self.length);
            if !goes_on {
                break;
            }
            self.take(address, code);
        }
    }

    /// Whether a call can go straight through the table.
    pub fn is_direct(&self, slot: usize) -> bool {
        self.functions.get(slot).is_some_and(|function| *function != 0 && self.words.get(slot) == Some(function))
    }

    pub fn replace(&mut self, slot: usize, function: usize) {
        let verdict = if function == 0 { "missing" } else { "taken from its exports" };
        log::debug!("the driver's table has no usable {}, which is {verdict}", slot_name(slot).to_string_lossy());
        self.patches.retain(|patch| patch.slot != slot);
        self.patches.push(Patch { slot, function });
        if let Some(entry) = self.functions.get_mut(slot) {
            *entry = function;
        }
    }

    fn take_declared(&mut self, version: Version, code: &mut CodeMap) {
        let declared = version.table_length();
        while let Some(&address) = self.words.get(self.length).filter(|_| self.length < declared) {
            self.take(address, code);
        }
    }

    fn take(&mut self, address: usize, code: &mut CodeMap) {
        let (slot, function) = (self.length, code.usable(address, self.length));
        if function != address {
            self.replace(slot, function);
        } else if let Some(entry) = self.functions.get_mut(slot) {
            *entry = function;
        }
        self.length += 1;
    }
}

/// Whether the address is the process's symbol for that slot, or for the core function that the slot's name extends.
fn is_bound_by_name(address: usize, slot: usize) -> bool {
    let own_name = slot_name(slot).to_bytes();
    let mut names = slot_names().filter(|name| own_name.starts_with(name.to_bytes()));
    names.any(|name| os::global_symbol(name) == Some(address))
}
