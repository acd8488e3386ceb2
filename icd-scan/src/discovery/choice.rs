//! `select` and `disable`.

use super::Candidate;
use crate::settings::{Settings, Source};
use crate::{Skip, pattern::Pattern};
use std::ffi::OsStr;

pub fn apply(settings: &Settings, candidate: &mut Candidate) {
    if candidate.skip.as_ref().is_some_and(Skip::is_intended) {
        return;
    }
    for list in &settings.disable {
        if let Some(pattern) = list.value.iter().find(|pattern| candidate.is_named(pattern)) {
            candidate.skip = Some(Skip::Disabled { pattern: pattern.as_str().into(), by: list.source.clone() });
            return;
        }
    }
    if let Some(list) = &settings.select {
        match list.value.iter().position(|pattern| candidate.is_named(pattern)) {
            Some(selection) => candidate.rank.selection = selection,
            None => candidate.skip = Some(Skip::NotSelected(list.source.clone())),
        }
    }
}

impl Candidate {
    /// The name to show, and to give to `select` and `disable`: the file's stem, or else the library's.
    pub fn name(&self) -> String {
        String::from_utf8_lossy(self.names().next().unwrap_or_default()).into_owned()
    }

    pub fn is_named(&self, pattern: &Pattern) -> bool {
        self.names().any(|name| pattern.matches(name))
    }

    fn names(&self) -> impl Iterator<Item = &[u8]> {
        let file = match &self.source {
            Source::File(file) => [file.file_stem(), file.file_name()],
            _ => [None, None],
        };
        let library =
            [self.library.file_stem(), self.library.file_name()].map(|name| name.map(OsStr::as_encoded_bytes));
        let unversioned = library[1].and_then(|name| name.get(..name.windows(4).position(|piece| piece == b".so.")?));
        file.into_iter().flatten().map(OsStr::as_encoded_bytes).chain(unversioned).chain(library.into_iter().flatten())
    }
}
