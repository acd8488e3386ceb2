//! The report, for people.

use super::report::*;
use crate::output::*;

pub fn page(report: &Report) -> Page {
    let mut page = Page::default();
    entries(&mut page, "Drivers", &report.drivers.iter().map(|entry| (entry, entry.name.clone())).collect::<Vec<_>>());
    platforms(&mut page, &report.platforms);
    let layer_name = |layer: &Layer| layer.layer_name.clone().unwrap_or(layer.entry.name.clone());
    let layers: Vec<_> = report.layers.iter().map(|layer| (&layer.entry, layer_name(layer))).collect();
    entries(&mut page, "Layers, first called first", &layers);
    setup(&mut page, report);
    problems(&mut page, &report.problems);
    page.plain("");
    let devices = report.platforms.iter().flat_map(|platform| &platform.devices).filter(|d| d.visible && d.available);
    let (style, conclusion) = match devices.count() {
        0 => (BAD, "Programs will find no usable device.".into()),
        _ if !report.usable => (BAD, "Programs will crash or hang before they reach a device.".into()),
        count => (GOOD, format!("Programs will find {}.", counted(count, "usable device"))),
    };
    page.line(&[(style, &conclusion)]);
    page
}

fn entries(page: &mut Page, heading: &str, entries: &[(&Entry, String)]) {
    if entries.is_empty() {
        return;
    }
    page.heading(heading);
    let name_width = entries.iter().map(|(_, name)| name.chars().count().min(24)).max().unwrap_or(0);
    let verdict_width = entries.iter().map(|(entry, _)| entry.finding.verdict.label().len()).max().unwrap_or(0);
    for (entry, name) in entries {
        let style = match entry.finding.verdict {
            Verdict::Ok => GOOD,
            verdict if verdict.takes_programs_down() => BAD,
            _ => DOUBTFUL,
        };
        let time = entry.load_ms.map_or(String::new(), |milliseconds| format!("{milliseconds:.0} ms"));
        let target = match &entry.library {
            Some(library) => format!(" -> {library}"),
            None => format!(" {}", entry.finding.detail),
        };
        page.line(&[
            (PLAIN, &format!("  {name:name_width$}  ")),
            (style, &format!("{:verdict_width$}", entry.finding.verdict.label())),
            (PLAIN, &format!(" {time:>7}  ")),
            (FAINT, &format!("{}{target}", entry.source)),
        ]);
        if let Some(line) = entry.output.lines().find(|line| !line.trim().is_empty()) {
            page.line(&[(FAINT, &format!("    it printed: {}", shortened(line, 200)))]);
        }
    }
}

fn platforms(page: &mut Page, platforms: &[Platform]) {
    if !platforms.is_empty() {
        page.heading("Platforms, in the order that programs see");
    }
    for platform in platforms {
        let number = platform.number.map_or("-".into(), |number| number.to_string());
        let remark = match platform.number {
            None => ", hidden",
            Some(1..) if platform.default => ", the default",
            Some(_) => "",
        };
        let version = shortened(platform.version.trim(), 32);
        let about = format!("  {version}, ICD {}, from {}{remark}", platform.icd, platform.driver);
        page.line(&[(PLAIN, &format!("  {number} {}", shortened(&platform.name, 200))), (FAINT, &about)]);
        for device in &platform.devices {
            let facts = [
                device.max_work_group_size.map(|size| format!("work-group size {size}")),
                device.uuid.as_ref().map(|uuid| format!("UUID {uuid}")),
                device.luid.as_ref().map(|luid| format!("LUID {luid}")),
                (!device.available).then(|| "not available".into()),
                (!device.visible).then(|| "hidden".into()),
            ];
            let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(", ");
            let name = format!("      {}: {}", device.device_type, shortened(&device.name, 200));
            page.line(&[(if device.visible { PLAIN } else { FAINT }, &name), (FAINT, &format!("  {facts}"))]);
        }
    }
}

fn setup(page: &mut Page, report: &Report) {
    page.heading("Set-up");
    let mut row = |label: &str, text: &str| page.plain(&format!("  {label:9} {text}"));
    for (label, state) in
        [("Searched", PlaceState::Searched), ("Skipped", PlaceState::Skipped), ("Absent", PlaceState::Absent)]
    {
        let places: Vec<_> =
            report.places.iter().filter(|place| place.state == state).map(|place| &*place.place).collect();
        for (line, places) in places.chunks(2).enumerate() {
            row(if line == 0 { label } else { "" }, &places.join(", "));
        }
    }
    if report.layers.is_empty() {
        row("Layers", "none");
    }
    for setting in &report.settings {
        let source = if setting.source == setting.name { "the environment" } else { &setting.source };
        row("Setting", &format!("{} = {}, from {source}", setting.name, setting.value));
    }
    for loader in &report.loaders {
        let make = if loader.is_ocl_loader { "ocl-loader" } else { "another make" };
        let role = if loader.is_used { "programs get this one" } else { "not used" };
        row("Loader", &format!("{} ({make}; {role})", loader.path));
    }
}

fn problems(page: &mut Page, problems: &[Problem]) {
    if !problems.is_empty() {
        page.heading("Problems");
    }
    for problem in problems {
        let label = match problem.severity {
            Severity::Error => (BAD, "  error: "),
            Severity::Warning => (DOUBTFUL, "  warning: "),
            Severity::Note => (FAINT, "  note: "),
        };
        page.line(&[label, (PLAIN, &format!("{} {}", problem.subject, problem.cause))]);
        page.plain(&format!("    fix: {}", problem.fix));
    }
}

/// The JSON has the whole text.
fn shortened(text: &str, limit: usize) -> String {
    if text.chars().count() > limit { format!("{text:.limit$}...") } else { text.into() }
}
