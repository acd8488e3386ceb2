//! `icd-scan replay`.

use super::kernels;
use crate::arguments::Replay;
use anyhow::{Context as _, Result, bail};
use captures::{Capture, Code, Damaged, Kept};
use debug_output::Findings;
use probe::Context;
use replay::{Edit, Examined, Plan, Scratch, Summary};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::{fs, io, process::ExitCode};
use terminal::{WrongUse, say};

pub fn command(context: &Context, options: &Replay) -> Result<ExitCode> {
    let (capture, kept) = open(options).map_err(|error| WrongUse(error.to_string()))?;
    if options.list {
        return list(&capture, &kept, options.json).map(|()| ExitCode::SUCCESS);
    }
    let ready: Vec<_> = kept.iter().filter(|kept| kept.is_ready).cloned().collect();
    if ready.is_empty() {
        let is_narrowed = !options.launches.kernels.is_empty() || options.launches.launches.is_some();
        let which =
            if is_narrowed && kept.is_empty() { "that matches --kernels and --launches" } else { "that ever started" };
        bail!(WrongUse(format!("{} has no launch {which}", options.folder.display())));
    }
    let edit = edit(options, &ready)?;
    if let Some(file) = &options.export {
        return export(&capture, &ready, edit.as_ref(), file).map(|()| ExitCode::SUCCESS);
    }

    let mut findings = Findings::new(None, options.suppress.clone());
    let stacks =
        ready.iter().map(Kept::stack).collect::<Result<Vec<_>, _>>().map_err(|error| WrongUse(error.to_string()))?;
    let plan = kernels::plan(context, &options.launches, !options.no_checks, options.device.as_deref())?;
    let plan = Plan { times: true, edit, takes_all: true, ..plan };
    let scratch = Scratch::new().context("cannot make a temporary folder")?;
    let examined = replay::examine(context, &capture, &ready, &plan, scratch.path())?;

    for launch in examined.iter().filter(|_| !options.json) {
        print_launch(launch)?;
    }
    for (mut finding, launch) in kernels::findings(&examined, &plan, &options.launches, None) {
        let stack = ready.iter().zip(&stacks).find(|(other, _)| other.folder == launch.folder);
        finding.frames = stack.and_then(|(_, frames)| frames.clone()).unwrap_or_default();
        findings.report(finding);
    }
    let summary = Summary::new(&plan, &kept, &examined);
    findings.add_to_summary(summary.lines(kernels::why_no_simulator(&options.launches)), "kernels", json!(summary));
    findings.finish();
    if options.json {
        let mut document: Value = serde_json::from_str(&findings.to_json())?;
        document["launches"] = examined.iter().map(launch_json).collect();
        terminal::print_json(&document)?;
    }
    let has_failed = findings.errors() > 0 || examined.iter().any(|launch| launch.failure().is_some());
    Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// The chosen launches, in the order of the run.
fn open(options: &Replay) -> Result<(Capture, Vec<Kept>), Damaged> {
    let folder = probe::installed::canonical(&options.folder);
    let (capture, folders) = match folder.parent() {
        Some(parent) if Capture::is_launch(&folder) => (Capture::open(parent)?, vec![folder]),
        _ => {
            let capture = Capture::open(&folder)?;
            let folders = capture.launch_folders()?;
            (capture, folders)
        }
    };
    let mut kept = folders.iter().map(|folder| capture.launch(folder)).collect::<Result<Vec<_>, _>>()?;
    let choice = options.launches.choice();
    kept.retain(|kept| choice.has(&kept.launch.kernel, kept.launch.number));
    kept.sort_by_key(|kept| kept.launch.sequence);
    Ok((capture, kept))
}

fn edit(options: &Replay, launches: &[Kept]) -> Result<Option<Edit>> {
    let mut edit = Edit { options: options.options.clone().unwrap_or_default(), ..Edit::default() };
    let Some(file) = &options.source else { return Ok(options.options.is_some().then_some(edit)) };
    if launches.iter().any(|other| other.launch.program.identity() != launches[0].launch.program.identity()) {
        bail!(WrongUse(
            "--source replaces one program, and these launches have several; name a launch or --kernels".into()
        ));
    }
    let text =
        replay::read_source(file).map_err(|error| WrongUse(format!("cannot read {}: {error}", file.display())))?;
    edit.source = Some((std::path::absolute(file)?.to_string_lossy().into_owned(), text));
    Ok(Some(edit))
}

fn code_files(capture: &Capture, kept: &Kept) -> Vec<PathBuf> {
    let files = kept.launch.program.units().into_iter().filter_map(|unit| match &unit.code {
        Code::Source { file, .. } | Code::Il { file, .. } | Code::Binary { file } => Some(capture.code_path(file)),
        Code::Linked { .. } => None,
    });
    files.collect()
}

fn list(capture: &Capture, launches: &[Kept], as_json: bool) -> Result<()> {
    let mut rows = Vec::new();
    let width = launches.iter().map(|kept| kept.launch.name().len()).max().unwrap_or(0);
    for kept in launches {
        let (launch, bytes) = (&kept.launch, kept.launch.memory.iter().map(|memory| memory.size as u64).sum());
        let code: Vec<_> = code_files(capture, kept).iter().map(|file| file.to_string_lossy().into_owned()).collect();
        if !as_json {
            let state = if kept.is_ready { "" } else { "; it never started" };
            let (sizes, bytes) = (replay::describe(launch), replay::grouped(bytes));
            say(&format!("{:width$}  {sizes}, {bytes} bytes, from {}{state}", launch.name(), code.join(" and ")))?;
        }
        rows.push(json!({
            "name": launch.name(), "kernel": launch.kernel, "launch": launch.number, "device": launch.device.name,
            "global_size": launch.global_size, "bytes": bytes, "code": code, "ready": kept.is_ready,
        }));
    }
    if as_json { terminal::print_json(&json!({ "launches": rows })) } else { Ok(()) }
}

/// The file holds the user's data, so it is private, and it replaces nothing until it is whole.
fn export(capture: &Capture, launches: &[Kept], edit: Option<&Edit>, path: &Path) -> Result<()> {
    let [kept] = launches else {
        let (count, example) = (launches.len(), launches[0].folder.display());
        bail!(WrongUse(format!("--export takes one launch, and there are {count}; name its folder, as in {example}")));
    };
    let unwritable = |error: io::Error| WrongUse(format!("cannot write {}: {error}", path.display()));
    if path.exists() && !path.is_file() {
        let stream = fs::File::options().write(true).open(path).map_err(unwritable)?;
        return replay::write_c_file(&mut io::BufWriter::new(stream), capture, kept, edit);
    }
    let target = probe::installed::canonical(&std::path::absolute(path).map_err(unwritable)?);
    let draft = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target)).map_err(unwritable)?;
    replay::write_c_file(&mut io::BufWriter::new(draft.as_file()), capture, kept, edit)?;
    draft.persist(&target).map_err(|error| unwritable(error.error))?;
    say(&format!(
        "Wrote {}. It holds the kernel's code and its data. Its first lines say how to run it.",
        path.display()
    ))
}

fn duration(nanoseconds: u64) -> String {
    match nanoseconds as f64 {
        time @ ..1e6 => format!("{:.2} us", time / 1e3),
        time @ ..1e9 => format!("{:.2} ms", time / 1e6),
        time => format!("{:.2} s", time / 1e9),
    }
}

fn print_launch(examined: &Examined) -> Result<()> {
    let launch = &examined.kept.launch;
    say(&format!("{}: {} on {}", launch.name(), replay::describe(launch), examined.device))?;
    if let Some(timing) = examined.timing() {
        let (median, least) = (duration(timing.median_ns), duration(timing.least_ns));
        say(&format!("    {median}, the median of {} runs; the fastest took {least}", timing.runs))?;
        for (argument, checksum) in &timing.checksums {
            say(&format!("    It changes argument {argument}, to checksum {checksum:08x}."))?;
        }
    }
    for line in examined.effect_of_edit().iter().map(String::as_str).chain(examined.failure()).flat_map(str::lines) {
        say(&format!("    {line}"))?;
    }
    Ok(())
}

fn launch_json(examined: &Examined) -> Value {
    let (launch, timing) = (&examined.kept.launch, examined.timing());
    let checksums = timing.iter().flat_map(|timing| &timing.checksums);
    let results: Vec<_> =
        checksums.map(|(index, sum)| json!({ "argument": index, "checksum": format!("{sum:08x}") })).collect();
    json!({
        "name": launch.name(), "kernel": launch.kernel, "launch": launch.number, "device": examined.device,
        "runs": timing.map(|it| it.runs), "median_ns": timing.map(|it| it.median_ns),
        "least_ns": timing.map(|it| it.least_ns), "results": results,
        "edit": examined.effect_of_edit(), "failure": examined.failure(),
    })
}
