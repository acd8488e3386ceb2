//! Follows a source's `#include` lines. The layer keeps the headers that it finds, and a replay pastes them in, so
//! that it needs none of the program's folders. A header that a macro names is left to the compiler.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Component, Path, PathBuf};

/// What compilers call a source that has no name.
pub const UNNAMED: &str = "input.cl";
const MOST_HEADERS: usize = 1000;
const MOST_BYTES: usize = 64 << 20;

/// The text of each header, by its path.
pub type Headers = BTreeMap<String, String>;

/// Splits build options at blanks, but not within quotes, which stay.
pub fn words(options: &str) -> Vec<&str> {
    let mut is_quoted = false;
    let is_gap = |character: char| {
        is_quoted ^= character == '"';
        character.is_whitespace() && !is_quoted
    };
    options.split(is_gap).filter(|word| !word.is_empty()).collect()
}

pub fn read_from_disk(path: &str) -> Option<String> {
    let path = Path::new(path);
    let is_fit = path.is_absolute() && path.metadata().is_ok_and(|it| it.is_file() && it.len() < MOST_BYTES as u64);
    is_fit.then(|| std::fs::read(path).ok()).flatten().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// Where a compiler looks.
pub struct Search(Vec<PathBuf>);

impl Search {
    /// For a build with these options, in this current folder.
    pub fn new(options: &str, current: &str) -> Self {
        let current = Path::new(current);
        // The empty folder stands for the headers that were given to `clCompileProgram`.
        let mut folders = vec![PathBuf::new()];
        let mut words = words(options).into_iter();
        while let Some(word) = words.next() {
            if let Some(attached) = word.strip_prefix("-I") {
                let folder = if attached.is_empty() { words.next().unwrap_or_default() } else { attached };
                folders.push(current.join(folder.trim_matches('"')));
            }
        }
        folders.push(current.into());
        Search(folders)
    }

    /// The paths that an `#include` in the file `from` may mean, the first to try first.
    fn candidates(&self, operand: &str, from: &str) -> Vec<String> {
        let (name, beside) = match operand.split_at_checked(1) {
            Some(("\"", rest)) => (rest.split('"').next(), Path::new(from).parent()),
            Some(("<", rest)) => (rest.split('>').next(), None),
            _ => (None, None),
        };
        let Some(name) = name else { return Vec::new() };
        let folders = beside.into_iter().chain(self.0.iter().map(PathBuf::as_path));
        folders.map(|folder| tidy(&folder.join(name)).to_string_lossy().into_owned()).collect()
    }

    /// All headers that `source`, the text of the file `name`, may include.
    pub fn find(&self, source: &str, name: &str, read: impl Fn(&str) -> Option<String>) -> Headers {
        let mut headers = Headers::new();
        let mut pending = vec![(name.to_owned(), source.to_owned())];
        while let Some((from, text)) = pending.pop() {
            for (_, directive) in lines(&text) {
                let Some(("include", operand)) = directive else { continue };
                for path in self.candidates(operand, &from) {
                    if headers.contains_key(&path) || headers.len() >= MOST_HEADERS {
                        break;
                    }
                    if let Some(header) = read(&path) {
                        headers.insert(path.clone(), header.clone());
                        pending.push((path, header));
                        break;
                    }
                }
            }
        }
        headers
    }

    /// `source` with its headers pasted in, and with `#line` directives that keep every line's number.
    pub fn paste(&self, source: &str, name: &str, headers: &Headers) -> String {
        let mut pasting =
            HeaderInliner { search: self, headers, text: String::new(), open: Vec::new(), done: BTreeSet::new() };
        if headers.is_empty() {
            return source.into();
        }
        pasting.add(source, name, true);
        pasting.text
    }
}

/// Resolves `.` and `..` by name, so that a header has one path however it is reached.
fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidied.file_name().is_some() => _ = tidied.pop(),
            _ => tidied.push(component),
        }
    }
    tidied
}

/// Each line, with its directive's name and the rest if it has one outside a comment.
pub fn lines(text: &str) -> impl Iterator<Item = (&str, Option<(&str, &str)>)> {
    let mut is_in_comment = false;
    text.trim_start_matches('\u{feff}').lines().map(move |line| {
        let directive = line.trim_start().strip_prefix('#').filter(|_| !is_in_comment).map(str::trim_start);
        is_in_comment = ends_in_comment(line, is_in_comment);
        let split =
            directive.and_then(|it| it.split_at_checked(it.bytes().take_while(u8::is_ascii_alphabetic).count()));
        (line, split.map(|(name, rest)| (name, rest.trim())))
    })
}

fn ends_in_comment(line: &str, mut is_in_comment: bool) -> bool {
    let (mut rest, mut is_in_string) = (line.as_bytes(), false);
    loop {
        rest = match rest {
            [] => return is_in_comment,
            [b'*', b'/', rest @ ..] if is_in_comment => {
                is_in_comment = false;
                rest
            }
            [_, rest @ ..] if is_in_comment => rest,
            [b'\\', _, rest @ ..] => rest,
            [b'"', rest @ ..] => {
                is_in_string = !is_in_string;
                rest
            }
            [b'/', b'/', ..] if !is_in_string => return false,
            [b'/', b'*', rest @ ..] if !is_in_string => {
                is_in_comment = true;
                rest
            }
            [_, rest @ ..] => rest,
        }
    }
}

/// Whether a text begins as an include guard does.
fn has_guard(text: &str) -> bool {
    let mut directives = lines(text).filter_map(|(_, directive)| directive);
    match (directives.next(), directives.next()) {
        (Some(("ifndef", tested)), Some(("define", defined))) => tested == defined,
        _ => false,
    }
}

fn is_once(directive: Option<(&str, &str)>) -> bool {
    directive.is_some_and(|(name, rest)| name == "pragma" && rest.starts_with("once"))
}

struct HeaderInliner<'a> {
    search: &'a Search,
    headers: &'a Headers,
    text: String,
    /// The headers that are being pasted, outermost first.
    open: Vec<&'a str>,
    /// Guarded headers that the compiler has certainly seen by now.
    done: BTreeSet<&'a str>,
}

impl<'a> HeaderInliner<'a> {
    fn mark(&mut self, line: usize, file: &str) {
        _ = writeln!(self.text, "#line {line} \"{}\"", file.replace(['\\', '"', '\n'], "/"));
    }

    /// `is_certain` if no `#if` surrounds the text.
    fn add(&mut self, text: &str, name: &str, is_certain: bool) {
        let mut depth = -i32::from(has_guard(text));
        let mut has_pasted = false;
        for (index, (line, directive)) in lines(text).enumerate() {
            let mut needs_mark = false;
            match directive {
                Some(("if" | "ifdef" | "ifndef", _)) => depth += 1,
                // The compiler skips the marks in a branch that it does not take.
                Some((end @ ("endif" | "else" | "elif"), _)) => {
                    depth -= i32::from(end == "endif");
                    needs_mark = has_pasted && !line.ends_with('\\');
                }
                _ => {}
            }
            if let Some((path, header)) = self.header_named(directive, name) {
                self.add_header(path, header, is_certain && depth <= 0);
                (has_pasted, needs_mark) = (true, true);
                self.text += if ends_in_comment(line, false) { "/*" } else { "" };
            } else if !is_once(directive) {
                self.text += line;
            }
            self.text.push('\n');
            if needs_mark {
                self.mark(index + 2, if self.open.is_empty() { UNNAMED } else { name });
            }
        }
    }

    fn header_named(&self, directive: Option<(&str, &str)>, from: &str) -> Option<(&'a String, &'a String)> {
        let Some(("include", operand)) = directive else { return None };
        let found = self.search.candidates(operand, from).iter().find_map(|path| self.headers.get_key_value(path));
        found.filter(|_| self.text.len() < MOST_BYTES)
    }

    fn add_header(&mut self, path: &'a str, header: &str, is_certain: bool) {
        if self.open.contains(&path) || self.done.contains(path) {
            return;
        }
        let has_once = lines(header).any(|(_, directive)| is_once(directive));
        if is_certain && (has_once || has_guard(header)) {
            self.done.insert(path);
        }
        if has_once {
            _ = writeln!(self.text, "#ifndef INCLUDED_{0:x}\n#define INCLUDED_{0:x}", crate::hash(path));
        }
        self.open.push(path);
        self.mark(1, path);
        self.add(header, path, is_certain);
        self.open.pop();
        self.text += if has_once { "#endif" } else { "" };
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn pasted(source: &str, files: &[(&str, &str)]) -> String {
        let search = Search::new("-DX -I \"my lib\" -I/usr", "/now");
        let read = |path: &str| files.iter().find(|(name, _)| *name == path).map(|(_, text)| text.to_string());
        search.paste(source, UNNAMED, &search.find(source, UNNAMED, read))
    }

    #[test]
    fn a_header_is_found_beside_its_includer_and_keeps_its_lines() {
        let files = [("/now/my lib/a/a.h", "\u{feff}#include \"../b.h\"\r\nA\r\n"), ("/now/my lib/b.h", "B")];
        let text = pasted("  # include <a/a.h> // why\nmain", &files);
        let lines: Vec<_> = text.lines().filter(|line| !line.is_empty()).collect();
        let (a, b) = ("\"/now/my lib/a/a.h\"", "\"/now/my lib/b.h\"");
        let expected = format!("#line 1 {a}|#line 1 {b}|B|#line 2 {a}|A|#line 2 \"input.cl\"|main");
        assert_eq!(lines.join("|"), expected);
    }

    #[test]
    fn comments_and_unknown_headers_stay() {
        let source = "/*\n#include \"a.h\"\n*/\n#include \"absent.h\"\n#include NAME\n";
        assert_eq!(pasted(source, &[("/now/a.h", "A")]), source);
    }

    #[test]
    fn a_guarded_header_is_pasted_until_it_is_certain() {
        let files = [("/usr/a.h", "#pragma once\n#include \"a.h\"\nBODY")];
        let text = pasted("#if X\n#include <a.h>\n#endif\n#include <a.h>\n#include <a.h>\n", &files);
        assert_eq!((text.matches("BODY").count(), text.matches("#ifndef INCLUDED_").count()), (2, 2));
        assert!(text.contains("#endif\n#line 4 \"input.cl\"") && !text.contains("pragma"), "{text}");
    }
}
