//! Messages on stderr, and numbers as text.

pub use discovery::text::counted;

use crate::Sink;
use discovery::text::printable;

/// Begins each message, so that it stands out from the program's own.
pub const PREFIX: &str = "ocl-debug";

pub fn say(message: &str) {
    print(&[format!("{PREFIX}: {message}")]);
}

/// Prints on stderr. Whatever a program or a driver put into the lines stays text.
pub fn print(lines: &[String]) {
    let text: String = lines.iter().map(|line| printable(line.trim_end()) + "\n").collect();
    _ = Sink::stderr().write(text.as_bytes(), b"");
}

/// Several times as fast as `write!`, which counts where each call has a line.
pub fn push_number(text: &mut Vec<u8>, number: u64) {
    text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// The last three digits.
pub fn three_digits(number: u64) -> [u8; 3] {
    let number = (number % 1000) as u32;
    [number / 100, number / 10 % 10, number % 10].map(|digit| b'0' + digit as u8)
}

/// Nanoseconds as microseconds, with three decimals.
pub fn push_microseconds(text: &mut Vec<u8>, nanoseconds: u64) {
    push_number(text, nanoseconds / 1000);
    let [hundreds, tens, ones] = three_digits(nanoseconds);
    text.extend_from_slice(&[b'.', hundreds, tens, ones]);
}
