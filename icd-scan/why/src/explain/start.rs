//! A program that never comes to its first call, or that cannot be watched.

use super::words::listed;
use crate::model::facts::{Ending, Facts, Foreign, IdleProcess, Obstacle, Unwatched};
use crate::model::finding::{Change, Finding, Kind, Severity};
use crate::model::process::file_name;
use probe::installed::LOADER_NAME;
use terminal::quoted;

pub fn findings(facts: &Facts) -> Vec<Finding> {
    let has_clients = !facts.clients.is_empty();
    let mut findings: Vec<Finding> = Vec::new();
    for idle_process in &facts.idle_processes {
        let finding = missing_loader(facts, idle_process).or_else(|| old_loader(idle_process));
        let finding = finding.or_else(|| missing_library(idle_process).filter(|_| !has_clients));
        findings.extend(
            finding.filter(|new| findings.iter().all(|old| (&old.subject, old.kind) != (&new.subject, new.kind))),
        );
    }
    // A script starts many helpers that have nothing to do with it.
    let is_accounted_for = has_clients || !findings.is_empty() || facts.unwatched.iter().any(|it| it.mentions_opencl);
    findings.extend(facts.unwatched.iter().filter(|it| it.mentions_opencl || !is_accounted_for).map(unwatched));
    if findings.is_empty() && !has_clients {
        findings.push(never_asks(facts));
    }
    findings
}

fn missing_loader(facts: &Facts, process: &IdleProcess) -> Option<Finding> {
    let names = &process.loaders_not_found;
    names.first()?;
    let has_asked_for = |wanted: &str| names.iter().any(|name| name.as_os_str() == wanted);
    let asked = listed(names.iter().map(|name| name.display()));
    let mut finding = match &facts.plain_loader {
        Some(loader) if has_asked_for("libOpenCL.so") && !has_asked_for(LOADER_NAME) => {
            let cause = format!(
                "looks only for {asked}, a name that packages for developers install. The loader is {}",
                loader.path.with_file_name(LOADER_NAME).display()
            );
            Finding::error(Kind::UnversionedLoader, &process.name, cause)
        }
        _ => Finding::error(Kind::NoLoader, &process.name, format!("finds no loader: it looks in vain for {asked}")),
    };
    if has_asked_for(LOADER_NAME) || has_asked_for("libOpenCL.so") {
        finding = finding.with_cure("run it on ocl-loader, which answers to both names", Change::run(&[]));
    }
    let Some(loader) = &facts.plain_loader else {
        return Some(
            finding.with_cure("install a loader for all programs: ocl-loader, or your system's ocl-icd", Change::None),
        );
    };
    let link = match names.iter().find(|name| name.is_absolute()) {
        _ if has_asked_for(LOADER_NAME) => return Some(finding),
        Some(path) if !has_asked_for("libOpenCL.so") => path.clone(),
        _ => loader.path.with_file_name(file_name(&names[0])),
    };
    let [target, link] = [&loader.path.with_file_name(LOADER_NAME), &link].map(|path| quoted(&path.to_string_lossy()));
    Some(finding.with_cure(
        "add that name for good, as a user who may write there",
        Change::Command(format!("ln -s {target} {link} && ldconfig")),
    ))
}

fn old_loader(process: &IdleProcess) -> Option<Finding> {
    let (loader, _) = process.idle_loader.as_ref().zip(process.missing_functions.first())?;
    let cause = format!(
        "cannot be linked with its loader, {}, which lacks {}",
        loader.display(),
        listed(&process.missing_functions)
    );
    Some(Finding::error(Kind::OldLoader, &process.name, cause).with_cure("run it on ocl-loader", Change::run(&[])))
}

fn missing_library(process: &IdleProcess) -> Option<Finding> {
    let Some(library) = process.missing_library.as_ref().map(|library| library.display()) else {
        let cause = "ended before its `main`, so OpenCL was never reached. Its own message above says why";
        return process.is_refused.then(|| Finding::error(Kind::DoesNotStart, &process.name, cause));
    };
    let finding =
        Finding::error(Kind::DoesNotStart, &process.name, format!("does not start, since {library} is not found"));
    Some(finding.with_cure(format!("install {library}, or add its folder to LD_LIBRARY_PATH"), Change::None))
}

fn never_asks(facts: &Facts) -> Finding {
    let idle = facts.idle_processes.iter().find_map(|process| Some((process, process.idle_loader.as_ref()?)));
    let until = if facts.is_interrupted { " before it was interrupted" } else { "" };
    let (name, mut cause) = match (idle, facts.idle_processes.first()) {
        (Some((process, loader)), _) => (
            &*process.name,
            format!("never asked for OpenCL{until}: it loads {}, and does not call it", loader.display()),
        ),
        (None, first) => (
            first.map_or("the program", |process| &process.name),
            format!("never asked for OpenCL{until}: neither it nor a child opened a loader"),
        ),
    };
    let others = listed(facts.idle_processes.iter().flat_map(|process| &process.other_apis));
    if !others.is_empty() {
        cause += &format!(". It loads {others}");
    }
    let mut finding = Finding::error(Kind::NeverAsks, name, cause);
    if facts.ending != Ending::Exited(0) && !facts.is_interrupted {
        finding = finding.with_cure("it has failed before it came to OpenCL, so mend that first", Change::None);
    }
    let finding = finding.with_cure(
        "switch OpenCL on in the program's settings, and take it as far as the work that uses it",
        Change::None,
    );
    if idle.is_some() {
        return finding;
    }
    finding.with_cure("use a build of the program that has OpenCL", Change::None).with_cure(
        "if it hands its work to a copy or a service that runs already, start that one under `icd-scan why`",
        Change::None,
    )
}

fn unwatched(program: &Unwatched) -> Finding {
    let name = file_name(&program.file);
    let (reason, advice) = match &program.obstacle {
        Obstacle::Architecture(foreign) => return of_architecture(&name, foreign),
        Obstacle::Static if program.mentions_opencl => {
            let cause =
                "is linked statically, so it has no dynamic linker to load a driver with, and cannot be watched";
            return Finding::error(Kind::NotWatched, &name, cause)
                .with_cure("use a build that is linked dynamically", Change::None);
        }
        Obstacle::Static => ("is linked statically", "if it starts another program, give that one to `icd-scan why`"),
        Obstacle::Privileged => ("is setuid or setgid", "give `icd-scan why` a copy without those bits"),
        Obstacle::OtherCLibrary => {
            ("uses musl, which cannot load drivers that are built for glibc", "use a build for glibc")
        }
        Obstacle::Launcher => {
            ("starts programs in a sandbox, as another user or on another machine", "run `icd-scan why` there")
        }
        Obstacle::OtherUser => ("becomes another user", "run `icd-scan why` as that user"),
        Obstacle::Unknown => (
            "sent no word; it may have capabilities, or run as another user",
            "run `icd-scan why` as the user and in the place where it runs",
        ),
    };
    let cause = format!("could not be watched, so nothing is known of its use of OpenCL: it {reason}");
    Finding::error(Kind::NotWatched, &name, cause).with_severity(Severity::Warning).with_cure(advice, Change::None)
}

fn of_architecture(name: &str, foreign: &Foreign) -> Finding {
    let kind = &foreign.kind;
    let mut lacking = Vec::new();
    if !foreign.can_start {
        lacking.push("the C library".to_owned());
    }
    if foreign.loader.is_none() {
        lacking.push(format!("a loader ({LOADER_NAME})"));
    }
    match &foreign.other_drivers[..] {
        _ if !foreign.drivers.is_empty() => {}
        [] => lacking.push("a driver".into()),
        others => lacking.push(format!("a registered driver ({})", listed(others))),
    }
    if lacking.is_empty() {
        let (loader, drivers) = (foreign.loader.clone().unwrap_or_default(), listed(&foreign.drivers));
        let mut cause = format!(
            "is a {kind} program, which cannot be watched. There are {kind} builds of {} and of {drivers}, which were not tried",
            loader.display()
        );
        if !foreign.other_drivers.is_empty() {
            cause += &format!(". There is none of {}", listed(&foreign.other_drivers));
        }
        let finding = Finding::error(Kind::NotWatched, name, cause).with_severity(Severity::Warning);
        return finding.with_cure(format!("see what they give with a {kind} build of clinfo"), Change::None);
    }
    let cause = format!(
        "is a {kind} program, and can load only {kind} libraries. There is no such build of {}",
        listed(lacking)
    );
    let packages = if kind == "32-bit" { " (packages named :i386, .i686 or lib32-)" } else { "" };
    Finding::error(Kind::WrongArchitecture, name, cause)
        .with_cure(format!("install the {kind} builds{packages}"), Change::None)
        .with_cure("use a build of the program for this machine's own architecture", Change::None)
}
