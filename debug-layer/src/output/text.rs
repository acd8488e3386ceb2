//! Builds text in a fixed buffer, several times as fast as `write!`. What does not fit is dropped.

use icd_scan::text::is_unprintable;

/// The longest line of a trace, and the longest event of a timeline.
pub const LONGEST: usize = 4096;

pub struct Text<'a> {
    bytes: &'a mut [u8; LONGEST],
    length: usize,
}

impl<'a> Text<'a> {
    /// Goes on after the first `length` bytes.
    #[inline(always)]
    pub fn new(bytes: &'a mut [u8; LONGEST], length: usize) -> Self {
        Text { bytes, length }
    }

    pub fn with<T>(work: impl FnOnce(&mut Text) -> T) -> T {
        work(&mut Text::new(&mut [0; LONGEST], 0))
    }

    pub fn string(write: impl FnOnce(&mut Text)) -> String {
        Text::with(|text| {
            write(text);
            String::from_utf8_lossy(text.as_bytes()).into_owned()
        })
    }

    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        self.bytes.get(..self.length).unwrap_or_default()
    }

    /// Cuts the text, between characters, so that `room` more bytes fit.
    #[inline(always)]
    pub fn make_room(&mut self, room: usize) {
        if self.length + room > LONGEST {
            let kept = self.bytes.get(..LONGEST - room - 3).unwrap_or_default();
            self.length = kept.utf8_chunks().next().map_or(0, |chunk| chunk.valid().len());
            self.push("...");
        }
    }

    #[inline(always)]
    pub fn push(&mut self, piece: &str) {
        self.push_bytes(piece.as_bytes());
    }

    #[inline(always)]
    fn push_bytes(&mut self, piece: &[u8]) {
        if let Some(place) = self.bytes.get_mut(self.length..self.length + piece.len()) {
            place.copy_from_slice(piece);
            self.length += piece.len();
        }
    }

    #[inline(always)]
    pub fn number(&mut self, number: u64) {
        if number < 10 {
            self.push_bytes(&[b'0' + number as u8]);
        } else {
            self.push(itoa::Buffer::new().format(number));
        }
    }

    pub fn signed(&mut self, number: i64) {
        if number < 0 {
            self.push("-");
        }
        self.number(number.unsigned_abs());
    }

    pub fn hex(&mut self, number: u64) {
        self.push("0x");
        self.hex_digits(number, (number | 1).ilog2() / 4 + 1);
    }

    pub fn hex_digits(&mut self, number: u64, digits: u32) {
        for place in (0..digits).rev() {
            let digit = (number >> (4 * place)) as u8 & 0xF;
            self.push_bytes(&[if digit < 10 { b'0' + digit } else { b'a' + digit - 10 }]);
        }
    }

    /// Nanoseconds as microseconds, with three decimals.
    #[inline(always)]
    pub fn microseconds(&mut self, nanoseconds: u64) {
        self.number(nanoseconds / 1000);
        let [hundreds, tens, ones] = three_digits(nanoseconds % 1000);
        self.push_bytes(&[b'.', hundreds, tens, ones]);
    }

    /// Overwrites the first [`Text::STAMP`] with seconds and six decimals. Stamps sort as text.
    #[inline(always)]
    pub fn stamp(&mut self, nanoseconds: u64) {
        let microseconds = nanoseconds / 1000;
        let (mut seconds, fraction) = (microseconds / 1_000_000, microseconds % 1_000_000);
        self.bytes[7..10].copy_from_slice(&three_digits(fraction / 1000));
        self.bytes[10..13].copy_from_slice(&three_digits(fraction % 1000));
        for digit in self.bytes[..6].iter_mut().rev() {
            *digit = b'0' + (seconds % 10) as u8;
            seconds /= 10;
            if seconds == 0 {
                break;
            }
        }
    }

    pub const STAMP: &'static str = "     0.000000";

    /// In quotes, with C's escapes for whatever is not printable. Past `limit` bytes it is cut.
    pub fn quoted(&mut self, string: &[u8], limit: usize) {
        let shown = string.get(..limit).unwrap_or(string);
        self.push("\"");
        if shown.iter().all(|byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\')) {
            self.push_bytes(shown);
        } else {
            self.escaped(shown);
        }
        self.push(if shown.len() < string.len() { "\"..." } else { "\"" });
    }

    fn escaped(&mut self, string: &[u8]) {
        for chunk in string.utf8_chunks() {
            for character in chunk.valid().chars() {
                if is_unprintable(character) || matches!(character, '"' | '\\') {
                    character.escape_default().for_each(|piece| self.push_bytes(&[piece as u8]));
                } else {
                    self.push(character.encode_utf8(&mut [0; 4]));
                }
            }
            for &byte in chunk.invalid() {
                self.push("\\x");
                self.hex_digits(byte.into(), 2);
            }
        }
    }
}

#[inline(always)]
fn three_digits(number: u64) -> [u8; 3] {
    let number = number as u32;
    [number / 100, number / 10 % 10, number % 10].map(|digit| b'0' + digit as u8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_stay_text_and_long_ones_are_cut() {
        let quoted = |string: &[u8], limit| Text::string(|text| text.quoted(string, limit));
        assert_eq!(quoted(b"a\"\n\x1b[0m\xff\xc3\xa9", 99), r#""a\"\n\u{1b}[0m\xffé""#);
        assert_eq!(quoted(b"abcdef", 3), r#""abc"..."#);
    }

    #[test]
    fn numbers_and_times_are_exact() {
        let line = Text::string(|text| {
            text.push(Text::STAMP);
            text.stamp(123_000_456_999);
            for nanoseconds in [7, 1_002_030] {
                text.push(" ");
                text.microseconds(nanoseconds);
            }
            text.push(" ");
            text.hex(0xA0F);
        });
        assert_eq!(line, "   123.000456 0.007 1002.030 0xa0f");
    }

    #[test]
    fn a_full_buffer_still_takes_its_ending() {
        let line = Text::string(|text| {
            (0..LONGEST).for_each(|_| text.push("é"));
            text.make_room(2);
            text.push("!\n");
        });
        assert!(line.ends_with("é...!\n") && line.len() <= LONGEST);
    }
}
