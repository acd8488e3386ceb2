//! Reads `loader.json`.

use super::{Choices, Sort};
use crate::{Skip, pattern::Pattern, text};
use serde::de::{Deserializer, Error, IgnoredAny, MapAccess, Unexpected, Visitor};
use std::fmt;

pub const NAME: &str = "loader.json";

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("is ignored: it {0}")]
    Unusable(#[from] Skip),
    #[error("is ignored: {0}")]
    Malformed(serde_json::Error),
    #[error("is ignored: \"{0}\": {1}")]
    BadValue(String, serde_json::Error),
    /// The other keys still count, so that a file written for a later release keeps a bad driver disabled.
    #[error("has the unknown key \"{0}\"; the keys are select, disable, visible_devices, sort and default_platform")]
    UnknownKey(String),
}

#[derive(Debug, Default)]
pub struct Content {
    pub choices: Choices,
    pub unknown_keys: Vec<String>,
}

pub fn parse(bytes: &[u8]) -> Result<Content, Problem> {
    let json = text::content(bytes)?;
    if json.trim_ascii().is_empty() {
        return Ok(Content::default());
    }
    let mut current_key = None;
    let mut deserializer = serde_json::Deserializer::from_slice(json);
    let content = deserializer.deserialize_map(Keys(&mut current_key)).and_then(|c| deserializer.end().map(|()| c));
    content.map_err(|error| match current_key {
        Some(key) => Problem::BadValue(key, error),
        None => Problem::Malformed(error),
    })
}

/// Written out, since a derived reader would not name the key that has the wrong type.
struct Keys<'a>(&'a mut Option<String>);

impl<'de> Visitor<'de> for Keys<'_> {
    type Value = Content;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Content, A::Error> {
        let Content { mut choices, mut unknown_keys } = Content::default();
        while let Some(key) = map.next_key::<String>()? {
            match self.0.insert(key).as_str() {
                "select" => once(&mut choices.select, patterns(&mut map)?)?,
                "disable" => once(&mut choices.disable, patterns(&mut map)?)?,
                "visible_devices" => once(&mut choices.visible_devices, patterns(&mut map)?)?,
                "sort" => once(&mut choices.sort, map.next_value::<Option<String>>()?.map(sort).transpose()?)?,
                "default_platform" => once(&mut choices.default_platform, map.next_value()?)?,
                unknown => map.next_value().map(|IgnoredAny| unknown_keys.push(unknown.to_owned()))?,
            }
            *self.0 = None;
        }
        Ok(Content { choices, unknown_keys })
    }
}

fn once<T, E: Error>(place: &mut Option<T>, value: Option<T>) -> Result<(), E> {
    std::mem::replace(place, value).map_or(Ok(()), |_| Err(E::custom("given twice")))
}

fn patterns<'de, A: MapAccess<'de>>(map: &mut A) -> Result<Option<Vec<Pattern>>, A::Error> {
    Ok(map.next_value::<Option<Vec<String>>>()?.map(|items| Pattern::list(&items.join(","))))
}

fn sort<E: Error>(word: String) -> Result<Sort, E> {
    Sort::parse(&word).ok_or_else(|| E::invalid_value(Unexpected::Other(&word), &"\"devices\" or \"none\""))
}
