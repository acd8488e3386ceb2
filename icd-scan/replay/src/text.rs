//! Numbers, arguments and launches, in words.

use crate::protocol::Difference;
use captures::Launch;

/// With commas between the thousands.
pub fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

pub fn counted(number: u64, noun: &str) -> String {
    terminal::counted(grouped(number), noun)
}

pub fn argument(names: &[String], index: usize) -> String {
    match names.get(index).filter(|name| !name.is_empty()) {
        Some(name) => format!("argument {index} \"{name}\""),
        None => format!("argument {index}"),
    }
}

pub fn contrast(names: &[String], difference: &Difference, [first, second]: [&str; 2]) -> String {
    let Difference { place, values: [one, other], count, total, .. } = difference;
    let (argument, verb) = (argument(names, difference.argument), if *count == 1 { "differs" } else { "differ" });
    let (count, total) = (grouped(*count as u64), grouped(*total as u64));
    format!("In {argument}, {place} is {one} {first}, and {other} {second}. {count} of {total} {verb}.")
}

/// A launch's sizes, in a few words.
pub fn describe(launch: &Launch) -> String {
    let sizes = |sizes: &[usize]| sizes.iter().map(|&size| grouped(size as u64)).collect::<Vec<_>>().join(" x ");
    let mut text =
        format!("{} work-item{}", sizes(&launch.global_size), if launch.work_items() == 1 { "" } else { "s" });
    if let Some(offset) = launch.global_offset.as_ref().filter(|offset| offset.iter().any(|&it| it != 0)) {
        text += &format!(" from offset {}", sizes(offset));
    }
    text
}
