//! Printing, with others' text kept as text.

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use icd_scan::text::printable;
use std::io::{ErrorKind, Write};

pub const PLAIN: Style = Style::new();
pub const HEADING: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// Text for a terminal. Everything that enters is escaped, so no caller can forget to.
#[derive(Default)]
pub struct Page(String);

impl Page {
    pub fn line(&mut self, pieces: &[(Style, &str)]) {
        for (style, text) in pieces.iter().filter(|(_, text)| !text.is_empty()) {
            self.0 += &format!("{style}{}{style:#}", printable(text));
        }
        self.0.truncate(self.0.trim_end_matches(' ').len());
        self.0.push('\n');
    }

    pub fn plain(&mut self, text: &str) {
        self.line(&[(PLAIN, text)]);
    }

    pub fn heading(&mut self, text: &str) {
        if !self.0.is_empty() {
            self.0.push('\n');
        }
        self.line(&[(HEADING, text)]);
    }

    pub fn print(self) -> Result<()> {
        print(&self.0)
    }
}

/// Colour reaches only a terminal, and a reader that has left is no error.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

pub fn say(line: &str) -> Result<()> {
    print(&(printable(line) + "\n"))
}

pub fn complain(line: &str) {
    _ = writeln!(std::io::stderr(), "{}", printable(line));
}

/// JSON lets some control characters through that a terminal would act on, so those are escaped too.
pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    let escape = |character: char| match character {
        '\u{7f}'.. if icd_scan::text::is_unprintable(character) => format!("\\u{:04x}", character as u32),
        _ => character.into(),
    };
    print(&(serde_json::to_string_pretty(value)?.chars().map(escape).collect::<String>() + "\n"))
}

/// An `icd-scan` command that is safe to paste into a shell.
pub fn command(subcommand: &str, argument: &str) -> String {
    format!("icd-scan {subcommand} {}{}", if argument.starts_with('-') { "-- " } else { "" }, quoted(argument))
}

#[cfg(unix)]
pub fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}

/// No Windows path holds a double quote.
#[cfg(windows)]
pub fn quoted(word: &str) -> String {
    format!("\"{}\"", word.replace('"', ""))
}

pub fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
