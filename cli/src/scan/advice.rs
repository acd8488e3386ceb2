//! The cause of each problem, and the step that mends it.

use super::report::{Loader, Platform, Problem, Severity, Verdict};
use super::trial::{Clash, DriverTrial, Probed, Trial};
use crate::installed::{LOADER_NAME, PATH_VARIABLE};
use crate::output::{command, quoted};
use icd_scan::settings::{Settings, Source};
use icd_scan::{Skip, discovery::Candidate, discovery::Place};

/// Why drivers of these names often have no device, and what gives them one.
const DEVICE_HINTS: &[(&str, &str)] = &[
    ("rusticl", "set RUSTICL_ENABLE to your Mesa driver (radeonsi, iris, llvmpipe)"),
    ("nvidia", "check that nvidia-smi works; a container must be started with the GPU"),
];
const NO_HARDWARE: &str = "if you have its hardware, check its kernel driver and your access; if not";

fn problem(
    kind: Verdict,
    severity: Severity,
    subject: impl ToString,
    cause: impl ToString,
    fix: impl ToString,
) -> Problem {
    Problem { kind, severity, subject: subject.to_string(), cause: cause.to_string(), fix: fix.to_string() }
}

/// A comma would split the pattern.
fn disable(candidate: &Candidate) -> String {
    command("disable", &candidate.name().replace(',', "*"))
}

fn correct(source: &Source) -> String {
    match source {
        Source::File(file) => format!("correct or delete {}", quoted(&file.display().to_string())),
        other => format!("correct or remove it in {other}"),
    }
}

fn change(source: &Source, what: &str) -> String {
    if let Source::Variable(name) = source {
        format!("change or unset {name}")
    } else {
        format!("change \"{what}\" in {source}")
    }
}

pub fn on_driver(trial: &DriverTrial, settings: &Settings) -> Vec<Problem> {
    let candidate = &trial.candidate;
    let (check, avoid) = (command("check", &candidate.library.display().to_string()), disable(candidate));
    let library = candidate.library.display().to_string().to_lowercase();
    let hint = DEVICE_HINTS.iter().find(|(name, _)| library.contains(name)).map(|(_, hint)| format!("{hint}; or"));
    let advice = match (trial.finding.verdict, &candidate.skip) {
        (_, Some(Skip::Disabled { pattern, by: Source::File(file) })) => {
            let scope = if file.starts_with(&settings.places.system) { "enable --system" } else { "enable" };
            Some((Severity::Note, command(scope, pattern)))
        }
        (_, Some(Skip::Disabled { by, .. })) => Some((Severity::Note, change(by, "disable"))),
        (_, Some(Skip::NotSelected(by))) => Some((Severity::Note, change(by, "select"))),
        (Verdict::NoPlatform | Verdict::NoDevice, _) => {
            Some((Severity::Note, format!("{}: {avoid}", hint.as_deref().unwrap_or(NO_HARDWARE))))
        }
        (Verdict::BadPlatform, _) => {
            Some((Severity::Warning, format!("update it, or send its vendor the output of: {check}")))
        }
        (Verdict::Crash | Verdict::Hang, _) => {
            Some((Severity::Error, format!("it does that to every program; {avoid}")))
        }
        _ => general(trial),
    };
    let mut problems = problems_of(trial, advice, &format!("update it, or: {avoid}"));
    for cause in trial.probed.iter().flat_map(|[driver]| &driver.rejected_platforms) {
        let fix = format!("send its vendor the output of: {check}");
        problems.push(problem(Verdict::BadPlatform, Severity::Warning, candidate.name(), cause, fix));
    }
    problems
}

pub fn on_layer<T: Probed>(trial: &Trial<T>) -> Vec<Problem> {
    let remove = correct(&trial.candidate.source);
    let advice = trial.finding.verdict.takes_programs_down().then(|| (Severity::Error, remove.clone()));
    problems_of(trial, advice.or_else(|| general(trial)), &remove)
}

fn problems_of<T>(trial: &Trial<T>, advice: Option<(Severity, String)>, avoid: &str) -> Vec<Problem> {
    let (name, finding) = (trial.candidate.name(), &trial.finding);
    let main = advice.map(|(severity, fix)| problem(finding.verdict, severity, &name, &finding.detail, fix));
    let exit = trial.bad_exit.as_ref().map(|mishap| problem(Verdict::BadExit, Severity::Warning, &name, mishap, avoid));
    main.into_iter().chain(exit).collect()
}

/// What holds for drivers and layers alike.
fn general<T>(trial: &Trial<T>) -> Option<(Severity, String)> {
    let correct = correct(&trial.candidate.source);
    Some(match (trial.finding.verdict, &trial.candidate.skip) {
        (Verdict::Ok | Verdict::Hidden, _) => return None,
        (_, Some(skip @ Skip::Untrusted { .. })) => (Severity::Warning, restore_trust(skip)),
        (Verdict::Empty, _) => {
            (Severity::Note, format!("nothing, if it is meant to hide a file of its name; else {correct}"))
        }
        (Verdict::Disabled, _) => (Severity::Note, format!("set its value to 0 in {}", trial.candidate.source)),
        (Verdict::DeviceUnavailable, _) => (Severity::Note, "enable the device in Device Manager, or restart".into()),
        (Verdict::OtherArchitecture, _) => {
            (Severity::Note, "nothing: this is harmless, and serves that architecture's programs".into())
        }
        (Verdict::RegisteredTwice, _) => (Severity::Note, format!("it is loaded only once; to tidy up, {correct}")),
        (Verdict::LibraryNotFound, _) => (Severity::Warning, format!("reinstall it, or {correct}")),
        (Verdict::MissingDependency, _) => (
            Severity::Warning,
            format!("install the package that has that library, or add its folder to {PATH_VARIABLE}"),
        ),
        (Verdict::CannotLoad, _) => {
            (Severity::Warning, format!("install a build that suits this system, or {correct}"))
        }
        _ => (Severity::Warning, correct),
    })
}

fn restore_trust(skip: &Skip) -> String {
    match skip {
        Skip::Untrusted { path, .. } if cfg!(unix) => {
            let path = quoted(&path.display().to_string());
            format!("if you trust what it holds: chmod o-w {path} && chown \"$(id -u)\" {path}")
        }
        Skip::Untrusted { .. } => "have an administrator create it anew".into(),
        _ => "make it a folder that you can read".into(),
    }
}

pub fn on_place(place: &Place) -> Option<Problem> {
    let skip = place.skip.as_ref().filter(|skip| !skip.is_absence())?;
    let kind = super::Finding::from(skip).verdict;
    Some(problem(kind, Severity::Warning, &place.source, skip, restore_trust(skip)))
}

pub fn on_clash(clash: &Clash) -> Problem {
    let names: Vec<_> = clash.drivers.iter().map(|trial| trial.candidate.name()).collect();
    let commands: Vec<_> = clash.drivers.iter().map(|trial| disable(&trial.candidate)).collect();
    let cause = format!("work alone, but together {}", clash.mishap);
    problem(Verdict::CrashTogether, Severity::Error, names.join(" and "), cause, commands.join(", or: "))
}

pub fn on_unregistered(vendor: &str, library: &str) -> Problem {
    let cause = format!("is {vendor}'s driver, installed but not registered");
    problem(Verdict::Unregistered, Severity::Warning, library, cause, command("add", library))
}

pub fn on_settings(settings: &Settings, trials: &[DriverTrial], platforms: &[Platform]) -> Vec<Problem> {
    use icd_scan::settings::Problem::{File, Variable};
    let warn = |kind, subject: &dyn ToString, cause: &str, fix: &str| {
        problem(kind, Severity::Warning, subject.to_string(), cause, fix)
    };
    let mut problems = Vec::new();
    for fault in &settings.problems {
        problems.push(match fault {
            File(path, cause) => {
                warn(Verdict::BadSetting, &path.display(), &cause.to_string(), &correct(&Source::File(path.clone())))
            }
            Variable(name, cause) => warn(Verdict::BadSetting, name, cause, &change(&Source::Variable(name), "")),
        });
    }
    if !settings.environment.ignored.is_empty() {
        let fix = "run the program without extra rights, or use the system's configuration (--system)";
        let cause = "is ignored, because this process is privileged";
        problems.push(warn(Verdict::IgnoredVariables, &settings.environment.ignored.join(", "), cause, fix));
    }
    if let Some(list) = &settings.select {
        for pattern in list.value.iter().filter(|pattern| !trials.iter().any(|trial| trial.candidate.is_named(pattern)))
        {
            let cause = format!("selects `{pattern}`, which names no driver");
            problems.push(warn(Verdict::BadSetting, &list.source, &cause, &change(&list.source, "select")));
        }
    }
    let mut devices = platforms.iter().flat_map(|platform| &platform.devices).peekable();
    if let Some(list) =
        settings.visible_devices.as_ref().filter(|_| devices.peek().is_some() && !devices.any(|d| d.visible))
    {
        problems.push(warn(
            Verdict::DevicesHidden,
            &list.source,
            "hides every device",
            &change(&list.source, "visible_devices"),
        ));
    }
    if let Some(number) =
        settings.default_platform.as_ref().filter(|_| !platforms.iter().any(|platform| platform.default))
    {
        let cause = "names no platform, so calls that rely on the default fail";
        problems.push(warn(Verdict::BadSetting, &number.source, cause, &change(&number.source, "default_platform")));
    }
    problems
}

pub fn on_no_driver() -> Problem {
    let fix =
        "install your GPU vendor's driver, or PoCL for the CPU (Debian: pocl-opencl-icd); or: icd-scan add LIBRARY";
    problem(Verdict::NoDriver, Severity::Error, "no driver", "is registered in the places searched", fix)
}

pub fn on_loaders(loaders: &[Loader]) -> Option<Problem> {
    let fix = "icd-scan run -- PROGRAM, or install ocl-loader as the system's loader";
    let cause = match loaders.iter().find(|loader| loader.is_used) {
        Some(loader) if loader.is_ocl_loader => return None,
        Some(_) => "is another loader, which may see other drivers than this report",
        None => "is not on the library path, so programs that need it will not start",
    };
    Some(problem(Verdict::OtherLoader, Severity::Note, LOADER_NAME, cause, fix))
}
