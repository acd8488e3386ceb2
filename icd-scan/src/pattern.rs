//! The patterns that name drivers and devices.

use std::fmt;

/// Matches a whole name, whatever its ASCII case. `*` stands for any run of characters.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern(String);

impl Pattern {
    /// Reads a comma-separated list. Blanks around an item, and empty items, do not count.
    pub fn list(text: &str) -> Vec<Pattern> {
        text.split(',').map(str::trim_ascii).filter(|item| !item.is_empty()).map(|item| Pattern(item.into())).collect()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn matches(&self, name: &[u8]) -> bool {
        self.remainder(name) == Some(&[])
    }

    fn remainder<'a>(&self, name: &'a [u8]) -> Option<&'a [u8]> {
        let mut pieces = self.0.as_bytes().split(|&byte| byte == b'*');
        let mut rest = after(name, pieces.next()?)?;
        let Some(last) = pieces.next_back() else { return Some(rest) };
        for piece in pieces {
            rest = (0..=rest.len()).find_map(|start| after(rest.get(start..)?, piece))?;
        }
        after(rest.get(rest.len().checked_sub(last.len())?..)?, last)
    }
}

fn after<'a>(text: &'a [u8], prefix: &[u8]) -> Option<&'a [u8]> {
    text.split_at_checked(prefix.len()).filter(|(head, _)| head.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}
