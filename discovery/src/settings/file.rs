//! Reads `loader.json`. A wrong value costs only its own key.

use super::choices::{Choices, List, Single};
use super::json::{self, Value};
use crate::pattern::{Pattern, is_separator};
use crate::{Skip, text};
use serde::de::Error;
use std::fmt;

pub const NAME: &str = "loader.json";
pub const PROGRAMS: &str = "programs";

/// Each is shown behind the file's path. An `entry` is a key of `programs`.
#[derive(Debug)]
pub enum Problem {
    Unusable(Skip),
    Malformed(serde_json::Error),
    Ignored { entry: Option<String>, key: String, why: String },
    UnknownKey { entry: Option<String>, key: String },
    DeadEntry { key: String, why: String },
}

impl From<Skip> for Problem {
    fn from(skip: Skip) -> Self {
        Problem::Unusable(skip)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Problem::Unusable(skip) => write!(f, "is ignored: it {skip}"),
            Problem::Malformed(error) => write!(f, "is ignored: {error}"),
            Problem::Ignored { entry, key, why } => write!(f, "has the key \"{key}\"{}, {why}", within(entry)),
            Problem::UnknownKey { entry, key } => write!(
                f,
                "has the unknown key \"{key}\"{}; the keys are select, disable, enable, visible_devices, sort, \
                 default_platform, disable_layers, enable_layers, rehearse, rehearse_timeout and, at the top level, programs",
                within(entry)
            ),
            Problem::DeadEntry { key, why } => {
                write!(f, "has the entry \"{key}\" in programs, which never counts: {why}")
            }
        }
    }
}

fn within(entry: &Option<String>) -> String {
    entry.as_ref().map(|entry| format!(" for `{entry}`")).unwrap_or_default()
}

impl Problem {
    /// Whether nothing of the file counts.
    pub fn spoils_the_file(&self) -> bool {
        matches!(self, Problem::Unusable(_) | Problem::Malformed(_))
    }
}

#[derive(Debug, Default)]
pub struct Content {
    pub choices: Choices,
    /// In the file's order.
    pub programs: Vec<(Pattern, Choices)>,
    /// Those that leave the rest of the file in force.
    pub problems: Vec<Problem>,
}

pub fn parse(bytes: &[u8]) -> Result<Content, Problem> {
    let Value::Object(members) = json::parse(text::content(bytes)?).map_err(Problem::Malformed)? else {
        return Err(Problem::Malformed(serde_json::Error::custom("expected an object, as in {\"disable\": \"mesa\"}")));
    };
    let mut content = Content::default();
    content.choices = content.read_settings(&members, None);
    Ok(content)
}

pub fn is_comment(key: &str) -> bool {
    key.starts_with("//") || key.starts_with(['#', '$', '_']) || matches!(key, "comment" | "comments")
}

/// Why a key of `programs` can match no program.
pub fn dead_key(key: &Pattern) -> Option<&'static str> {
    let text = key.as_str().as_bytes();
    let mut components = text.split(|&byte| is_separator(byte));
    if text.last().is_none_or(|&byte| is_separator(byte)) {
        Some("it names no file")
    } else if key.is_path() && (text.starts_with(b"~") || text.starts_with(b"$")) {
        Some("`~` and variables are not expanded; give the whole path")
    } else if components.any(|component| component == b"." || component == b"..") {
        Some("`.` and `..` depend on the current folder; give the whole path, or the name alone")
    } else if text.contains(&b',') {
        Some("a key is one pattern; give each program an entry, and write `*` for a comma in a name")
    } else {
        None
    }
}

impl Content {
    /// Reads the top level, or an entry of `programs`.
    fn read_settings(&mut self, members: &[(String, Value)], entry: Option<&str>) -> Choices {
        let mut choices = Choices::default();
        for (index, (key, value)) in members.iter().enumerate() {
            if is_comment(key) {
                continue;
            }
            let list = List::ALL.into_iter().find(|list| list.key() == key);
            let single = Single::ALL.into_iter().find(|single| single.key() == key);
            if list.is_none() && single.is_none() && (key != PROGRAMS || entry.is_some()) {
                self.problems.push(Problem::UnknownKey { entry: entry.map(Into::into), key: key.clone() });
                continue;
            }
            let is_repeated =
                members.iter().skip(index + 1).any(|(later, value)| later == key && !matches!(value, Value::Null));
            let outcome = match (value, list, single) {
                (Value::Null, ..) => Ok(()),
                _ if is_repeated => Err("which is given twice; only the last counts".into()),
                (_, Some(list), _) => read_list(list, value, &mut choices),
                (_, _, Some(single)) => read_single(single, value, &mut choices),
                _ => self.read_programs(value),
            };
            if let Err(why) = outcome {
                self.problems.push(Problem::Ignored { entry: entry.map(Into::into), key: key.clone(), why });
            }
        }
        choices
    }

    fn read_programs(&mut self, value: &Value) -> Result<(), String> {
        let Value::Object(entries) = value else {
            return Err("which is ignored: it takes an object with an entry for each program".into());
        };
        for (key, value) in entries {
            let members = match value {
                Value::Object(members) => members,
                _ if is_comment(key) || matches!(value, Value::Null) => continue,
                _ => {
                    self.problems.push(Problem::DeadEntry { key: key.clone(), why: "it is not an object".into() });
                    continue;
                }
            };
            // An entry that is commented out. On Windows, a path may begin in this way too.
            if key.starts_with('#') || (key.starts_with("//") && cfg!(unix)) {
                continue;
            }
            let pattern = Pattern::new(key);
            if let Some(why) = self.why_dead(&pattern) {
                self.problems.push(Problem::DeadEntry { key: key.clone(), why });
            }
            let choices = self.read_settings(members, Some(key));
            self.programs.push((pattern, choices));
        }
        Ok(())
    }

    fn why_dead(&self, key: &Pattern) -> Option<String> {
        if let Some(why) = dead_key(key) {
            return Some(why.into());
        }
        let path = key.as_str().as_bytes();
        let name = path.rsplit(|&byte| is_separator(byte)).next()?;
        let covers_it = |earlier: &&Pattern| earlier.matches(if earlier.is_path() { path } else { name });
        let earlier = self.programs.iter().map(|(earlier, _)| earlier).find(covers_it)?;
        Some(format!("`{earlier}` comes before it, and only the first match counts"))
    }
}

/// One value stands for a list of one. A wrong item costs only itself.
fn read_list(list: List, value: &Value, choices: &mut Choices) -> Result<(), String> {
    let items = match value {
        Value::List(items) => items,
        one => std::slice::from_ref(one),
    };
    let mut patterns = Vec::new();
    let mut has_wrong_item = false;
    for item in items {
        match item {
            Value::Text(text) => patterns.append(&mut Pattern::list(text)),
            Value::Integer(digits) if list == List::VisibleDevices => patterns.push(Pattern::new(digits)),
            _ => has_wrong_item = true,
        }
    }
    let expected = if list == List::VisibleDevices { "strings and whole numbers" } else { "strings" };
    // An empty list would lift a weaker source's choice.
    if patterns.is_empty() && (has_wrong_item || !items.is_empty()) {
        return Err(format!("which is ignored: it takes a list of {expected} that are not empty"));
    }
    choices.lists.push((list, patterns));
    if has_wrong_item { Err(format!("an item of which is ignored: it takes a list of {expected}")) } else { Ok(()) }
}

fn read_single(single: Single, value: &Value, choices: &mut Choices) -> Result<(), String> {
    match value {
        Value::Text(text) | Value::Integer(text) if choices.set(single, text) => Ok(()),
        _ => Err(format!("which is ignored: it takes {}", single.expected())),
    }
}
