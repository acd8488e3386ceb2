//! Printing, with others' text kept as text.

mod wrong_use;

pub use wrong_use::WrongUse;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
pub use discovery::text::counted;
use discovery::text::printable;
use std::io::{ErrorKind, Write};
use textwrap::core::display_width;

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
    pub const WIDTH: usize = 80;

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

    /// Wraps `text` behind a label, with the later lines under the first.
    pub fn paragraph(&mut self, label: &[(Style, &str)], style: Style, text: &str) {
        self.hanging(label, width_of(label), style, text);
    }

    /// Wraps `text` behind a label, with the later lines indented by `indent`.
    pub fn hanging(&mut self, label: &[(Style, &str)], indent: usize, style: Style, text: &str) {
        self.wrapped(label, indent, style, text, true);
    }

    /// The same, but a path that is too long for a line stays in one piece.
    pub fn prose(&mut self, label: &[(Style, &str)], indent: usize, text: &str) {
        self.wrapped(label, indent, PLAIN, text, false);
    }

    fn wrapped(&mut self, label: &[(Style, &str)], indent: usize, style: Style, text: &str, breaks_words: bool) {
        let (first_indent, indent) = (" ".repeat(width_of(label)), " ".repeat(indent));
        let options = textwrap::Options::new(Self::WIDTH)
            .initial_indent(&first_indent)
            .subsequent_indent(&indent)
            .break_words(breaks_words)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        for (index, line) in textwrap::wrap(&printable(text), options).iter().enumerate() {
            if index == 0 {
                self.line(&[label, &[(style, line.get(first_indent.len()..).unwrap_or_default())]].concat());
            } else {
                self.line(&[(style, line)]);
            }
        }
    }

    /// A command behind a label. It can still be pasted into a shell if it takes several lines.
    pub fn command(&mut self, label: &str, command: &str) {
        let lines = continued(&printable(command), display_width(label));
        for (index, line) in lines.iter().enumerate() {
            self.line(&[(PLAIN, if index == 0 { label } else { "" }), (HEADING, line)]);
        }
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

    /// For when stdout is another program's.
    pub fn print_to_stderr(self) {
        _ = anstream::stderr().write_all(self.0.as_bytes());
    }
}

fn width_of(pieces: &[(Style, &str)]) -> usize {
    pieces.iter().map(|(_, text)| display_width(&printable(text))).sum()
}

/// Splits a command with backslashes: between words if it can, and else within one. The first line begins at `column`.
fn continued(command: &str, mut column: usize) -> Vec<String> {
    // Windows' two shells continue a line differently.
    if cfg!(windows) || column + display_width(command) <= Page::WIDTH {
        return vec![command.into()];
    }
    // The end of a line may need room for a quote and a backslash.
    let limit = Page::WIDTH - 2;
    let indent = column.min(9) + 2;
    let (mut lines, mut line, mut quote) = (Vec::new(), String::new(), None);
    let mut is_escaped = false;
    for (at, character) in command.char_indices() {
        let next_word = display_width(command[at..].trim_start().split(' ').next().unwrap_or_default());
        let width = display_width(character.encode_utf8(&mut [0; 4]));
        if character == ' ' && quote.is_none() && !is_escaped && column + 1 + next_word > limit {
            column = if indent + next_word <= limit { indent } else { 0 };
            lines.push(std::mem::replace(&mut line, " ".repeat(column)) + " \\");
            continue;
        }
        if column + width > limit && !is_escaped {
            // Between single quotes a backslash is no continuation, so they are closed and opened again.
            let mark = if quote == Some('\'') { "'" } else { "" };
            lines.push(std::mem::replace(&mut line, mark.into()) + mark + "\\");
            column = mark.len();
        }
        line.push(character);
        column += width;
        match (quote, character) {
            _ if is_escaped => {}
            (None, '\'' | '"') => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            _ => {}
        }
        is_escaped = !is_escaped && character == '\\' && quote != Some('\'');
    }
    lines.push(line);
    lines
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
        '\u{7f}'.. if discovery::text::is_unprintable(character) => format!("\\u{:04x}", character as u32),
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

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_long_command_fits_the_page_and_means_the_same() {
        let long = "x".repeat(150);
        for argument in [long.clone(), format!("{long} it's $here {long}"), "a \"b\" \\".repeat(40), "y".repeat(75)] {
            let lines = continued(&format!("printf %s {}", quoted(&argument)), 9);
            assert!(lines.len() > 1 && lines.iter().all(|line| line.len() <= Page::WIDTH), "{lines:#?}");
            let printed = std::process::Command::new("sh").args(["-c", &lines.join("\n")]).output().unwrap().stdout;
            assert_eq!(lossy(&printed), argument);
        }
    }
}
