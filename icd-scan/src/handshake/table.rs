//! Finds out which slots of an ICD 1 driver's table can be called.
//!
//! The table has no length. At start-up, only the slots that the driver's version promises are read. Real drivers both
//! understate their version and keep other data behind a short table, so any other slot is judged when it is called.

use super::code_map::{CodeMap, Target};
use crate::os::{self, Library};
use cl_abi::{SLOT_COUNT, Version, slot_name};

/// A slot whose own content must not be called.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Patch {
    pub slot: usize,
    /// What to call instead.
    pub function: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    /// What the slot holds.
    pub content: usize,
    /// What serves the slot, or zero.
    pub function: usize,
}

/// What is needed to judge a slot later.
#[derive(Clone, Copy)]
pub struct KnownTable {
    pub address: usize,
    /// The table reaches at least this far, since the slot before holds a function.
    length: usize,
    library: Library,
}

pub struct Survey {
    pub table: KnownTable,
    /// The slots that have been read.
    entries: Vec<Entry>,
}

impl Survey {
    /// Reads the slots of OpenCL 1.0, which are needed to ask for the real version.
    pub fn new(address: usize, code: &mut CodeMap) -> Self {
        let table = KnownTable { address, length: 0, library: code.library };
        let mut survey = Survey { table, entries: Vec::with_capacity(SLOT_COUNT) };
        survey.extend(Version::FIRST, code);
        survey
    }

    /// Reads the slots that `version` promises, as far as the memory is readable.
    pub fn extend(&mut self, version: Version, code: &mut CodeMap) {
        let _guesswork = os::Guesswork::begin();
        for content in self.table.read(self.entries.len(), version.table_length()) {
            let slot = self.entries.len();
            let function = code.usable(content, slot);
            self.entries.push(Entry { content, function });
            if function != 0 {
                self.table.length = slot + 1;
            }
            if function != content {
                log_replacement(slot, function);
            }
        }
    }

    pub fn replace(&mut self, slot: usize, function: usize) {
        if let Some(entry) = self.entries.get_mut(slot) {
            entry.function = function;
            log_replacement(slot, function);
        }
    }

    /// What serves each slot that has been read, or zero.
    pub fn functions(&self) -> Vec<usize> {
        self.entries.iter().map(|entry| entry.function).collect()
    }

    /// Whether a call can go straight through the table.
    pub fn is_direct(&self, slot: usize) -> bool {
        self.entries.get(slot).is_some_and(|entry| entry.function != 0 && entry.function == entry.content)
    }

    pub fn patches(&self) -> impl Iterator<Item = Patch> {
        let is_patched = |(_, entry): &(usize, &Entry)| entry.function != 0 && entry.function != entry.content;
        self.entries.iter().enumerate().filter(is_patched).map(|(slot, entry)| Patch { slot, function: entry.function })
    }
}

impl KnownTable {
    /// Judges a slot by what it holds now. None if that is no function, or if the table seems to end before it.
    pub fn examine(&self, slot: usize) -> Option<Entry> {
        let _guesswork = os::Guesswork::begin();
        let first = self.length.min(slot);
        let words = self.read(first, slot + 1);
        let content = *words.get(slot - first)?;
        if content == 0 {
            return None;
        }
        let mut code = CodeMap::new(self.library);
        if !words.iter().all(|&word| could_fill_a_slot(word, &mut code)) {
            return None;
        }
        match code.usable(content, slot) {
            0 => None,
            function => Some(Entry { content, function }),
        }
    }

    fn read(&self, first_slot: usize, end_slot: usize) -> Vec<usize> {
        os::read_words(self.address + first_slot * size_of::<usize>(), end_slot.saturating_sub(first_slot))
    }
}

/// Whether a word of memory looks like a part of a table, and not like the data behind one.
fn could_fill_a_slot(word: usize, code: &mut CodeMap) -> bool {
    match code.target(word) {
        Target::Null | Target::Driver | Target::Loader => true,
        // A driver may serve a slot from a library of its own. Pointers to `malloc` and the like are its imports.
        Target::Elsewhere => !code.is_in_runtime_library(word),
        Target::Data | Target::Unknown => false,
    }
}

fn log_replacement(slot: usize, function: usize) {
    let verdict = if function == 0 { "missing" } else { "taken from its exports" };
    log::debug!("the driver's table has no usable {}, which is {verdict}", slot_name(slot).to_string_lossy());
}

#[cfg(all(test, target_os = "linux", target_env = "gnu"))]
#[allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a test may panic")]
mod tests {
    use super::*;

    const VERSION_1_2: Version = Version::new(1, 2);
    static DATA: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(1);

    fn function() -> usize {
        function as *const () as usize
    }

    /// The test program plays the driver's helper library, and libm the driver.
    fn survey(table: &[usize], version: Version) -> Survey {
        // SAFETY: libm's constructors are harmless.
        let mut code = CodeMap::new(unsafe { Library::open("libm.so.6".as_ref()) }.unwrap());
        let mut survey = Survey::new(table.as_ptr() as usize, &mut code);
        survey.extend(version, &mut code);
        survey
    }

    #[test]
    fn only_declared_slots_that_hold_code_are_direct() {
        let mut table = vec![function(); SLOT_COUNT];
        (table[5], table[6]) = (0, DATA.as_ptr() as usize);
        let survey = survey(&table, VERSION_1_2);
        let indirect: Vec<_> = (0..SLOT_COUNT).filter(|&slot| !survey.is_direct(slot)).collect();
        assert_eq!(indirect, [5, 6].into_iter().chain(VERSION_1_2.table_length()..SLOT_COUNT).collect::<Vec<_>>());
        assert_eq!((survey.table.examine(5), survey.table.examine(6)), (None, None));
    }

    #[test]
    fn a_later_slot_counts_unless_data_comes_before_it() {
        for data in [1, DATA.as_ptr() as usize, os::global_symbol(c"malloc").unwrap()] {
            let mut table = vec![function(); SLOT_COUNT];
            (table[110], table[130]) = (0, data);
            let known = survey(&table, VERSION_1_2).table;
            let usable: Vec<_> = (108..SLOT_COUNT).filter(|&slot| known.examine(slot).is_some()).collect();
            assert_eq!(usable, (108..130).filter(|&slot| slot != 110).collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_zero_is_judged_again_when_it_has_changed() {
        let mut table = vec![0; SLOT_COUNT];
        table[..100].fill(function());
        let known = survey(&table, Version::new(3, 0)).table;
        let mut examine_with = |content| {
            *std::hint::black_box(&mut table[120]) = content;
            known.examine(120).map(|entry| entry.function)
        };
        assert_eq!([0, 7, function()].map(&mut examine_with), [None, None, Some(function())]);
    }
}
