//! Whether a program's entry in `loader.json` can ever take effect.

use crate::model::program::ProgramKind;
use probe::installed;
use std::path::{Path, PathBuf};

/// These only start other programs.
const LAUNCHERS: [&str; 8] = ["sh", "bash", "dash", "zsh", "ksh", "fish", "busybox", "env"];

/// How a script in another language starts a program.
const HANDOVERS: [&str; 6] = ["os.exec", "subprocess.", "exec ", "exec(", "exec{", "system("];

/// None for a program that links or opens the usual loader, and for one that is not installed.
pub fn kind_of(program: &Path) -> Option<ProgramKind> {
    let file = installed::find_program(program)?;
    let bytes = std::fs::read(&file).ok()?;
    if let Some(script) = bytes.strip_prefix(b"#!") {
        return of_script(&String::from_utf8_lossy(script));
    }
    if let Some(loader) = bundled_loader(program).filter(|loader| !installed::is_ocl_loader(loader)) {
        return Some(ProgramKind::BundledLoader(loader));
    }
    installed::has_static_loader(&bytes).then_some(ProgramKind::StaticLoader)
}

/// The loader that a program brings, of any make.
pub fn bundled_loader(program: &Path) -> Option<PathBuf> {
    #[cfg(unix)]
    return installed::unix::loader_in_run_path(program);
    #[cfg(windows)]
    return installed::windows::loader_beside(program);
}

/// An interpreter that the script names directly is started under the script's name, so an entry does reach it,
/// unless all that the script does is to start another program.
fn of_script(text: &str) -> Option<ProgramKind> {
    let mut first_line = text.lines().next()?.split_whitespace().filter_map(base_name);
    let mut interpreter = first_line.next()?;
    if !LAUNCHERS.contains(&interpreter) {
        let hands_over = HANDOVERS.iter().any(|call| text.contains(call)) && !text.to_lowercase().contains("opencl");
        return hands_over.then_some(ProgramKind::Wrapper { starts: None });
    }
    if interpreter == "env" {
        interpreter = first_line.find(|word| !word.starts_with('-') && !word.contains('=')).unwrap_or("sh");
    }
    let starts =
        if LAUNCHERS.contains(&interpreter) { text.lines().rev().find_map(executed) } else { Some(interpreter) };
    Some(ProgramKind::Wrapper { starts: starts.map(str::to_owned) })
}

/// The program of a shell's line such as `exec "$HERE/app.bin" "$@"`, if its name is written out.
fn executed(line: &str) -> Option<&str> {
    let (before, command) = line.split_once("exec ")?;
    let mut words = command.split_whitespace().skip_while(|word| *word == "env" || word.contains('='));
    let mut word = words.next()?;
    // A folder such as "$(dirname "$0")" has a blank in it.
    if word.contains("$(") {
        word = words.find(|word| word.contains(')'))?;
    }
    let name = base_name(word.trim_end_matches(['"', '\'']))?.trim_start_matches(['"', '\'']);
    let is_plain = name.chars().all(|it| it.is_alphanumeric() || "._+-".contains(it)) && !name.starts_with('-');
    (is_plain && !before.contains('#') && !LAUNCHERS.contains(&name)).then_some(name)
}

fn base_name(path: &str) -> Option<&str> {
    path.rsplit('/').next().filter(|name| !name.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrapper_names_the_program_that_it_starts() {
        let wrapper = |starts: Option<&str>| Some(ProgramKind::Wrapper { starts: starts.map(str::to_owned) });
        for (script, expected) in [
            ("/bin/sh\nexport A=1\nexec \"$HERE/app.bin\" \"$@\"\n", wrapper(Some("app.bin"))),
            ("/bin/bash\r\nexec \"$(dirname \"$0\")/app\" \"$@\"\r\n", wrapper(Some("app"))),
            ("/bin/sh\nexec env A=/x /opt/app --flag\n", wrapper(Some("app"))),
            ("/bin/sh\nexec python3 /opt/app.py\n", wrapper(Some("python3"))),
            ("/usr/bin/env bash\nexec \"$REAL\" \"$@\"\n", wrapper(None)),
            ("/usr/bin/env -S python3 -u\nimport pyopencl\n", wrapper(Some("python3"))),
            ("/usr/bin/python3\nimport pyopencl\n", None),
            ("/usr/bin/perl\nexec \"/opt/app\", @ARGV;\n", wrapper(None)),
        ] {
            assert_eq!(of_script(script), expected, "{script}");
        }
    }
}
