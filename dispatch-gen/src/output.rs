//! Formats the generated files, and writes or compares them.

use crate::emit::File;
use anyhow::{Context, Result, ensure};
use std::io::Write;
use std::process::{Command, Stdio};
use std::{fs, path::Path};

pub fn write(workspace: &Path, files: &[File]) -> Result<()> {
    for (file, text) in stale(workspace, files)? {
        let path = workspace.join(file.path);
        fs::create_dir_all(path.parent().unwrap_or(workspace))?;
        fs::write(&path, text).context(file.path)?;
        println!("wrote {}", file.path);
    }
    Ok(())
}

pub fn check(workspace: &Path, files: &[File]) -> Result<()> {
    let paths: Vec<_> = stale(workspace, files)?.iter().map(|(file, _)| file.path).collect();
    ensure!(paths.is_empty(), "stale, run `make generate`: {}", paths.join(", "));
    println!("{} generated files are current", files.len());
    Ok(())
}

fn stale<'a>(workspace: &Path, files: &'a [File]) -> Result<Vec<(&'a File, String)>> {
    let mut stale = Vec::new();
    for file in files {
        let text = if file.path.ends_with(".rs") { rustfmt(&file.text).context(file.path)? } else { file.text.clone() };
        if fs::read_to_string(workspace.join(file.path)).ok().as_ref() != Some(&text) {
            stale.push((file, text));
        }
    }
    Ok(stale)
}

fn rustfmt(source: &str) -> Result<String> {
    let mut child = Command::new("rustfmt")
        .args(["--edition", "2024"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .context("cannot run rustfmt")?;
    child.stdin.take().context("no pipe to rustfmt")?.write_all(source.as_bytes())?;
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "rustfmt refused the generated code");
    Ok(String::from_utf8(output.stdout)?)
}
