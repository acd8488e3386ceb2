//! The report, for people. It fits 80 columns, begins with what is wrong, and ends with what programs get.

use super::json::*;
use crate::model::observation::shortened;
use crate::model::{finding::Severity, verdict::Verdict};
use terminal::{BAD, DOUBTFUL, FAINT, GOOD, PLAIN, Page, counted};

/// `fix` is the command line that takes the report's steps.
pub fn page(report: &Report, fix: &str, is_verbose: bool) -> Page {
    let mut page = Page::default();
    let (notes, faults): (Vec<_>, Vec<_>) = report.problems.iter().partition(|it| it.severity == Severity::Note);
    problems(&mut page, "Problems", &faults);
    let steps = faults.iter().flat_map(|problem| &problem.offers).filter(|offer| offer.is_taken_by_fix).count();
    if steps > 0 {
        let which = if steps == 1 { "the step" } else { "the steps" };
        page.plain("");
        page.paragraph(&[(PLAIN, "  ")], PLAIN, &format!("`{fix}` takes {which} marked with *."));
    }
    platforms(&mut page, report, is_verbose);
    let is_healthy = faults.is_empty() && report.programs.get_a_working_device();
    if is_verbose || !is_healthy {
        let drivers: Vec<_> = report.drivers.iter().map(|driver| (&driver.entry, &driver.entry.name)).collect();
        entries(&mut page, "Drivers, each tried alone", &drivers, is_verbose);
    }
    let layers =
        report.layers.iter().map(|layer| (&layer.entry, layer.layer_name.as_ref().unwrap_or(&layer.entry.name)));
    entries(&mut page, "Layers, first called first", &layers.collect::<Vec<_>>(), is_verbose);
    // With no device and no problem, the notes are all that can explain it.
    let shows_notes = is_verbose || (faults.is_empty() && !is_healthy);
    if shows_notes {
        problems(&mut page, "Notes", &notes);
    }
    setup(&mut page, report, is_verbose);
    if !shows_notes && !notes.is_empty() {
        page.plain(&format!("  Notes    {}, which -v shows", notes.len()));
    }
    page.plain("");
    conclusion(&mut page, report);
    if is_healthy {
        let program = report.programs.program.as_deref().map_or("PROGRAM".into(), terminal::quoted);
        page.command("If your program does not, run: ", &format!("icd-scan why -- {program}"));
    }
    page
}

pub fn problems(page: &mut Page, heading: &str, problems: &[&Problem]) {
    if !problems.is_empty() {
        page.heading(heading);
    }
    for problem in problems {
        let label = match problem.severity {
            Severity::Error => (BAD, "error: "),
            Severity::Warning => (DOUBTFUL, "warning: "),
            Severity::Note => (FAINT, "note: "),
        };
        page.hanging(
            &[(PLAIN, "  "), label],
            4,
            PLAIN,
            &format!("{} {}.", problem.subject, problem.cause_without_quotes),
        );
        for quote in &problem.quotes {
            page.paragraph(&[(FAINT, "    > ")], PLAIN, quote);
        }
        offers(page, &problem.offers);
    }
}

pub fn offers(page: &mut Page, offers: &[Offer]) {
    for (index, each) in offers.iter().enumerate() {
        offer(page, if index == 0 { "fix" } else { " or" }, each);
    }
}

fn offer(page: &mut Page, label: &str, offer: &Offer) {
    let mark = if offer.is_taken_by_fix { '*' } else { ' ' };
    let (label, blank) = (format!("  {mark} {label}: "), " ".repeat(9));
    match (&offer.command, offer.words.as_str()) {
        (None, words) => page.paragraph(&[(PLAIN, &label)], PLAIN, words),
        (Some(command), "") => page.command(&label, command),
        (Some(command), words) if label.len() + words.len() + command.len() + 2 <= Page::WIDTH => {
            page.command(&format!("{label}{words}: "), command);
        }
        (Some(command), words) => {
            page.paragraph(&[(PLAIN, &label)], PLAIN, &format!("{words}:"));
            page.command(&blank, command);
        }
    }
    if let Some(count) = offer.devices_when_tried {
        let outcome =
            if count == 0 { "run, with no device".into() } else { format!("get {}", counted(count, "device")) };
        page.paragraph(&[(PLAIN, &blank)], FAINT, &format!("(tried: programs then {outcome})"));
    }
}

pub fn platforms(page: &mut Page, report: &Report, is_verbose: bool) {
    if report.platforms.is_empty() {
        return;
    }
    page.heading(match report.programs.loader {
        Some(_) => "Devices, as programs get them",
        None => "Devices, for a program that has a loader",
    });
    for platform in &report.platforms {
        let label = platform.number.map_or("Hidden platform".into(), |number| format!("Platform {number}"));
        let mut about = shortened(&platform.name);
        if !platform.driver.is_empty() {
            about += &format!(", from {}", platform.driver);
        }
        if platform.default && platform.number != Some(0) {
            about += ", the default";
        }
        if platform.devices.is_empty() {
            about += ", has no device";
        }
        page.hanging(&[(PLAIN, &format!("  {label}: "))], 4, PLAIN, &about);
        if is_verbose {
            let version = shortened(platform.version.trim());
            page.paragraph(&[(PLAIN, "    ")], FAINT, &format!("{version}; ICD {}", platform.icd));
        }
        for each in &platform.devices {
            device(page, each, is_verbose);
        }
    }
}

fn device(page: &mut Page, device: &Device, is_verbose: bool) {
    let number = device.number.map_or("-".into(), |number| number.to_string());
    let mut name = shortened(&device.name);
    let flags = [
        (!device.visible, "hidden"),
        (!device.available, "not available"),
        (device.kernel == Kernel::Failed, "runs no kernel"),
    ];
    for (_, flag) in flags.iter().filter(|(holds, _)| *holds) {
        name += &format!(" ({flag})");
    }
    let label = format!("    {number} {}: ", device.device_type);
    page.paragraph(&[(PLAIN, &label)], if device.visible { PLAIN } else { FAINT }, &name);

    let mut details = vec![("UUID", device.uuid.clone()), ("LUID", device.luid.clone())];
    if is_verbose {
        let kernel = match device.kernel {
            Kernel::Ran => "ran",
            Kernel::Failed => "failed",
            Kernel::NoCompiler => "not tried: the device has no compiler",
            Kernel::NotTried => "not tried",
        };
        details.extend([
            ("memory", device.memory_bytes.map(|bytes| format!("{} MiB", bytes >> 20))),
            ("compute units", device.compute_units.map(|units| units.to_string())),
            ("work-group size", device.max_work_group_size.map(|size| size.to_string())),
            ("driver version", device.driver_version.as_deref().map(shortened)),
            ("PCI address", device.pci_address.clone()),
            ("kernel driver", device.kernel_driver.clone()),
            ("small kernel", Some(kernel.into())),
        ]);
    }
    for (name, value) in details {
        if let Some(value) = value {
            page.paragraph(&[(PLAIN, &" ".repeat(label.len()))], FAINT, &format!("{name} {value}"));
        }
    }
}

fn entries(page: &mut Page, heading: &str, entries: &[(&Entry, &String)], is_verbose: bool) {
    const LONGEST_NAME: usize = 24;
    if entries.is_empty() {
        return;
    }
    page.heading(heading);
    let name_width =
        entries.iter().map(|(_, name)| name.len()).filter(|&length| length <= LONGEST_NAME).max().unwrap_or(0);
    let verdict_width = entries.iter().map(|(entry, _)| entry.diagnosis.verdict.label().len()).max().unwrap_or(0);
    for (entry, name) in entries {
        let style = match entry.diagnosis.verdict {
            Verdict::Ok => GOOD,
            verdict if verdict.takes_programs_down() => BAD,
            _ => DOUBTFUL,
        };
        let mut name = name.as_str();
        if name.len() > LONGEST_NAME {
            page.paragraph(&[(PLAIN, "  ")], PLAIN, &shortened(name));
            name = "";
        }
        let (name, verdict) = (format!("  {name:name_width$}  "), entry.diagnosis.verdict.label());
        let gap = " ".repeat(verdict_width - verdict.len() + 2);
        page.hanging(&[(PLAIN, &name), (style, &verdict), (PLAIN, &gap)], 6, FAINT, &entry.source);
        if is_verbose {
            entry_details(page, entry);
        }
    }
}

fn entry_details(page: &mut Page, entry: &Entry) {
    let details = [
        ("names ", entry.library.clone()),
        ("is the file ", entry.path.clone().filter(|path| Some(path) != entry.library.as_ref())),
        ("loads in ", entry.load_ms.map(|milliseconds| format!("{milliseconds:.0} ms"))),
        ("", Some(entry.diagnosis.detail.clone()).filter(|detail| !detail.is_empty())),
    ];
    for (words, value) in details {
        if let Some(value) = value {
            page.paragraph(&[(PLAIN, "      ")], FAINT, &format!("{words}{value}"));
        }
    }
    let gap = if entry.output_tail.is_empty() { "" } else { "\n[...]\n" };
    for line in format!("{}{gap}{}", entry.output, entry.output_tail).lines().filter(|line| !line.trim().is_empty()) {
        page.paragraph(&[(FAINT, "      > ")], PLAIN, &line.replace('\t', "  "));
    }
}

fn setup(page: &mut Page, report: &Report, is_verbose: bool) {
    page.heading("Set-up");
    let mut row = |label: &str, text: &str| page.paragraph(&[(PLAIN, &format!("  {label:9}"))], PLAIN, text);
    let make = |is_ocl_loader| if is_ocl_loader { "ocl-loader" } else { "another make" };
    if let Some(program) = &report.programs.program {
        row("Program", program);
    }
    if let Some(environment) = &report.programs.environment {
        row("For", &format!("the programs of the environment {environment}"));
    }
    match &report.programs.loader {
        Some(path) => row("Loader", &format!("{path} ({})", make(report.programs.is_ocl_loader))),
        None => row("Loader", "none"),
    }
    for loader in report.loaders.iter().filter(|loader| Some(&loader.path) != report.programs.loader.as_ref()) {
        if loader.is_used {
            let outside = report.programs.devices_outside_environment;
            let devices = outside.map(|count| format!(", with {}", counted(count, "device"))).unwrap_or_default();
            let label = if outside.is_some() { "Outside" } else { "Usually" };
            row(label, &format!("{} ({}){devices}", loader.path, make(loader.is_ocl_loader)));
        } else if is_verbose {
            row("Not used", &format!("{} ({})", loader.path, make(loader.is_ocl_loader)));
        }
    }
    for setting in &report.settings {
        let source = if setting.source == setting.name { "the environment" } else { &setting.source };
        row("Setting", &format!("{} = {}, from {source}", setting.name, setting.value));
    }
    for place in report.places.iter().filter(|_| is_verbose || report.drivers.is_empty()) {
        let label = match place.state {
            PlaceState::Searched => "Searched",
            PlaceState::Skipped => "Skipped",
            PlaceState::Absent => "Absent",
        };
        row(label, &place.place);
    }
    if !is_verbose {
        return;
    }
    for gpu in &report.machine.gpus {
        let mut text = format!("{} at {}", gpu.pci_id, gpu.pci_address);
        if cfg!(unix) {
            text += &format!(", kernel driver {}", gpu.kernel_driver.as_deref().unwrap_or("none"));
        }
        row("GPU", &text);
    }
    let surroundings = [report.machine.is_wsl.then_some("WSL"), report.machine.sandbox.as_deref()];
    let surroundings = [report.machine.kernel_release.as_deref()].into_iter().chain(surroundings).flatten();
    let system = [std::env::consts::OS, std::env::consts::ARCH].into_iter().chain(surroundings);
    row("System", &system.collect::<Vec<_>>().join(", "));
    row("icd-scan", env!("CARGO_PKG_VERSION"));
}

pub fn conclusion(page: &mut Page, report: &Report) {
    let programs = &report.programs;
    let devices = report.platforms.iter().flat_map(|platform| &platform.devices);
    let listed = devices.filter(|device| device.visible && device.available).count();
    let (style, text) = match programs.working_devices {
        _ if programs.loader.is_none() => (BAD, "Programs will not start: they find no OpenCL loader.".into()),
        _ if programs.recovers && report.settings.iter().any(|it| it.name == "rehearse" && it.value == "always") => {
            (BAD, "Programs will start without what fails, since the loader rehearses each start.".into())
        }
        _ if programs.recovers && programs.has_failed_before => {
            (BAD, "The program has failed once, and now starts without what fails.".into())
        }
        _ if programs.recovers => (BAD, "Programs will crash or hang once, and then start without what fails.".into()),
        _ if programs.failure.is_some() => (BAD, "Programs will crash or hang before they reach a device.".into()),
        0 if listed > 0 => {
            (BAD, format!("Programs will find {}, and none that runs a kernel.", counted(listed, "device")))
        }
        0 => (BAD, "Programs will find no usable device.".into()),
        count => (GOOD, format!("Programs will find {}.", counted(count, "usable device"))),
    };
    if let Some(program) = programs.program.as_ref().filter(|_| programs.is_absent) {
        let text = format!("{program} was not found, so the report has its settings, and the usual loader.");
        page.paragraph(&[], DOUBTFUL, &text);
    }
    match (report.usable, programs.usable) {
        (true, false) => page.plain("Under `icd-scan run`, a program would find a usable device."),
        (false, true) => page.plain("Under `icd-scan run`, a program would find no usable device."),
        _ => {}
    }
    page.line(&[(style, &text)]);
}
