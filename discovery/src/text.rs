//! Reading small text files, and showing text that others wrote.

use crate::{Skip, os};
use std::{fs, io::Read, path::Path};

pub const MAX_FILE_BYTES: u64 = 64 * 1024;

/// Reads a regular file of bounded size. A link to `/dev/null` reads as empty.
pub fn read_file(path: &Path) -> Result<Vec<u8>, Skip> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        let is_masked = fs::read_link(path).is_ok_and(|target| target.as_os_str() == "/dev/null");
        return if is_masked { Ok(Vec::new()) } else { Err(Skip::NotAFile) };
    }
    let mut bytes = Vec::with_capacity(metadata.len().min(MAX_FILE_BYTES) as usize + 1);
    os::open_without_blocking(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES { Err(Skip::TooLarge { limit: MAX_FILE_BYTES }) } else { Ok(bytes) }
}

/// A file's text without its byte order mark.
pub fn content(bytes: &[u8]) -> Result<&[u8], Skip> {
    if bytes.contains(&0) { Err(Skip::NotText) } else { Ok(bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes)) }
}

/// The library that an `.icd` or `.lay` file names.
pub fn library_line(bytes: &[u8]) -> Result<&[u8], Skip> {
    let mut lines =
        content(before_terminator(bytes))?.split(|byte| matches!(byte, b'\n' | b'\r')).map(<[u8]>::trim_ascii);
    lines.find(|line| !line.is_empty() && !line.starts_with(b"#")).ok_or(Skip::Empty)
}

/// Installers that write a C string leave its NUL behind, and other loaders stop there. UTF-16 and binary files have
/// NULs too, but no line of text before the first, so they are left whole for `content` to refuse.
fn before_terminator(bytes: &[u8]) -> &[u8] {
    let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    let is_utf16 = text.len() < 2 || text.starts_with(b"\xFF\xFE") || text.starts_with(b"\xFE\xFF");
    let is_binary = text.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    if is_utf16 || is_binary { bytes } else { text }
}

/// Control characters, those that reorder or break a line, and the two that XML forbids.
pub fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}')
}

pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unprintable(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// As in "1 device" and "2 launches".
pub fn counted(count: impl ToString, noun: &str) -> String {
    match count.to_string() {
        one if one == "1" => format!("1 {noun}"),
        count if noun.ends_with("ch") => format!("{count} {noun}es"),
        count => format!("{count} {noun}s"),
    }
}
