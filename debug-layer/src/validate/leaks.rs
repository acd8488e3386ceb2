//! The objects that a program still has at exit.

use super::problem::{Id, Problem};
use crate::objects::{Object, Objects};
use crate::output::counted;
use crate::settings::Leaks;
use crate::show::name_of;
use crate::stacks::Frame;
use std::collections::HashMap;

const MOST_NAMED: usize = 3;

/// The objects of one type that were made at one place.
pub struct Leak {
    pub problem: Problem,
    pub count: u64,
    pub made_at: Vec<Frame>,
}

pub fn find(objects: &Objects, level: Leaks) -> Vec<Leak> {
    if level == Leaks::Ignore {
        return Vec::new();
    }
    let mut by_stack = HashMap::<_, Vec<&Object>>::new();
    let is_leaked =
        |object: &&Object| object.is_made_by_program() && object.references() > 0 && !objects.is_inherited(object);
    for object in objects.iter().filter(is_leaked) {
        by_stack.entry((object.noun(), object.made_at.get().map(std::ptr::from_ref))).or_default().push(object);
    }
    // An unrolled loop has several stacks for one line.
    let mut by_place = HashMap::<_, Vec<&Object>>::new();
    for ((noun, _), objects) in by_stack {
        let frames = objects.first().and_then(|object| object.made_at.get()).map(|stack| stack.frames());
        by_place.entry((noun, frames.unwrap_or_default())).or_default().extend(objects);
    }
    let mut groups: Vec<_> = by_place.into_iter().collect();
    for (_, objects) in &mut groups {
        objects.sort_by_key(|object| object.number());
    }
    groups.sort_by_key(|(_, objects)| objects.first().map(|first| (first.kind() as u8, first.number())));
    groups.into_iter().map(|((noun, made_at), objects)| leak(noun, &objects, made_at, level)).collect()
}

fn leak(noun: &str, objects: &[&Object], made_at: Vec<Frame>, level: Leaks) -> Leak {
    let count = objects.len() as u64;
    let mut names: Vec<_> = objects.iter().take(MOST_NAMED).map(|object| name_of(object)).collect();
    if objects.len() > MOST_NAMED {
        names.push(format!("and {} more", objects.len() - MOST_NAMED));
    }
    let c_type = objects.first().map_or("", |object| object.kind().facts().c_type);
    let (amount, verb) = (counted(count, &noun.replace('_', " ")), if count == 1 { "was" } else { "were" });
    let sentence = format!("{amount} ({c_type}) {verb} never released: {}.", names.join(", "));
    Leak { problem: Problem { is_error: level == Leaks::Error, ..Problem::error(Id::Leak, sentence) }, count, made_at }
}
