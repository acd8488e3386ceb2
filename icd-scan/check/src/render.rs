//! The rules and the results, for people.

use crate::findings::{self, Finding};
use crate::results::{DriverResults, Results, RuleResult, Status};
use crate::{coverage::Coverage, rule::Rule};
use indexmap::{IndexMap, IndexSet};
use terminal::{BAD, DOUBTFUL, FAINT, GOOD, HEADING, PLAIN, Page, counted, quoted};

/// Of a rule's findings, and of what the driver printed. The JSON has more.
const MOST_LINES: usize = 20;
const WIDTH: usize = 120;

pub fn list(rules: &[&Rule]) -> Page {
    let mut page = Page::default();
    for rule in rules {
        let about = format!("  {}; {}", Status::from(rule.severity).label(), rule.section);
        page.line(&[(HEADING, rule.id), (FAINT, &about)]);
        page.plain(&format!("  {}", rule.expected));
    }
    page
}

/// Unless `shows_all`, only the rules that have failed, and a summary.
pub fn results(results: &Results, shows_all: bool) -> Page {
    let mut page = Page::default();
    for driver in &results.drivers {
        page.heading(&format!("{} ({})", driver.name, driver.library));
        // If nothing has run, the reasons are what the reader needs.
        if !shows_all && driver.count(Status::Skipped) == driver.rules.len() {
            for reason in driver.rules.iter().map(|result| &result.detail).collect::<IndexSet<_>>() {
                page.line(&[(FAINT, &format!("  skipped {reason}"))]);
            }
        }
        for result in &driver.rules {
            if shows_all || matches!(result.status, Status::Error | Status::Warning | Status::Note) {
                rule(&mut page, result);
            }
        }
        let Coverage { exercised, total, .. } = driver.coverage;
        if driver.rules.iter().any(|result| result.rule.id.starts_with("objects.")) {
            page.plain(&format!("  {exercised} of the {total} commands that make or return a handle were exercised."));
            if shows_all {
                commands_left_out(&mut page, driver);
            }
        }
        summary(&mut page, driver, results);
    }
    for name in &results.missing_drivers {
        page.line(&[(BAD, &format!("The baseline has the driver {name}, which is no longer registered."))]);
    }
    for waiver in &results.unused_waivers {
        let upshot = if results.untested_waivers.contains(waiver) {
            "but not all of its rules have run"
        } else {
            "so it can be removed"
        };
        page.line(&[(DOUBTFUL, &format!("The waiver {waiver} matches no finding, {upshot}."))]);
    }
    page
}

fn rule(page: &mut Page, result: &RuleResult) {
    let style = match result.status {
        Status::Passed => GOOD,
        Status::Error => BAD,
        Status::Warning => DOUBTFUL,
        Status::Note | Status::Waived | Status::Skipped => FAINT,
    };
    let (label, id) = (format!("  {:8}", result.status.label()), result.rule.id);
    if result.findings.is_empty() {
        return page.line(&[(style, &label), (PLAIN, &format!("{id:25} ")), (FAINT, &result.detail)]);
    }
    page.line(&[(style, &label), (HEADING, id)]);
    let (waived, counting): (Vec<&Finding>, Vec<&Finding>) =
        result.findings.iter().partition(|found| found.is_waived());
    field(page, "expected:", &[result.rule.expected]);
    if counting.is_empty() {
        field(page, "seen:", &findings::lines(waived));
        return field(page, "section:", &[result.rule.section]);
    }
    field(page, "seen:", &findings::lines(counting.clone()));
    field(page, "waived:", &findings::lines(waived));
    field(page, "section:", &[result.rule.section]);
    // A driver's last words are the likeliest to say why it died.
    let printed: Vec<&str> = result.output.iter().flat_map(|output| output.lines()).collect();
    let left_out = printed.len().saturating_sub(MOST_LINES);
    if left_out == 0 {
        field(page, "printed:", &printed);
    } else {
        field(page, "printed:", &[&["[...]"], &printed[left_out + 1..]].concat());
    }
    field(page, "repeat:", result.repeat.as_slice());
    if let Some(subject) = counting.iter().find_map(|finding| finding.subject.as_ref()) {
        field(page, "to waive:", &[format!("--waive {}", quoted(&format!("{id}:{subject}")))]);
    }
}

fn field(page: &mut Page, name: &str, lines: &[impl AsRef<str>]) {
    for (number, line) in lines.iter().take(MOST_LINES).enumerate() {
        page.plain(&format!("{:10}{:10}{}", "", if number == 0 { name } else { "" }, line.as_ref()));
    }
    if lines.len() > MOST_LINES {
        page.plain(&format!("{:20}and {} more, which --json lists", "", lines.len() - MOST_LINES));
    }
}

fn commands_left_out(page: &mut Page, driver: &DriverResults) {
    let commands = &driver.coverage.commands;
    page.plain("  Not exercised:");
    let is_chosen = |rule| driver.rules.iter().any(|result| result.rule.id == rule);
    let has_all_rules = commands.iter().filter_map(|command| command.rule).all(is_chosen);
    let mut by_reason = IndexMap::<&str, Vec<&str>>::new();
    for command in commands {
        match (&command.reason, command.rule) {
            (None, _) => {}
            (Some(reason), rule) if has_all_rules || rule.is_some_and(is_chosen) => {
                by_reason.entry(reason).or_default().push(command.name)
            }
            (Some(_), _) => by_reason.entry("outside the rules that --only names").or_default().push(""),
        }
    }
    for (reason, names) in by_reason {
        let line = if names[0].is_empty() {
            format!("{} {reason}", names.len())
        } else {
            format!("{reason}: {}", names.join(", "))
        };
        let indented = textwrap::Options::new(WIDTH).initial_indent("    ").subsequent_indent("      ");
        for piece in textwrap::wrap(&line, indented) {
            page.line(&[(FAINT, &piece)]);
        }
    }
}

fn summary(page: &mut Page, driver: &DriverResults, results: &Results) {
    let failed =
        [Status::Error, Status::Warning, Status::Note].map(|status| counted(driver.count(status), status.label()));
    let others = [Status::Passed, Status::Waived, Status::Skipped]
        .map(|status| format!("{} {}", driver.count(status), status.label()));
    let has_tested_little = driver.is_mostly_skipped || driver.has_device == Some(false);
    let style = match results.failure_count(driver) {
        0 if has_tested_little => DOUBTFUL,
        0 => GOOD,
        _ => BAD,
    };
    page.line(&[(style, &format!("  {}", [failed, others].concat().join(", ")))]);

    if driver.is_mostly_skipped && driver.unmet_requirements.is_empty() {
        let (skipped, all) = (driver.count(Status::Skipped), driver.rules.len());
        page.line(&[(
            DOUBTFUL,
            &format!("  Most rules were skipped ({skipped} of {all}), so this run says little about the driver."),
        )]);
    }
    if driver.has_device == Some(false) && results.failure_count(driver) == 0 {
        page.line(&[(DOUBTFUL, "  No device was tested.")]);
    }
    if driver.count(Status::Warning) > 0 && results.is_failure(Status::Warning) {
        page.line(&[(BAD, "  Warnings fail this run, because of --deny-warnings.")]);
    }
    for unmet in &driver.unmet_requirements {
        page.line(&[(BAD, &format!("  The requirement `{}` is not met: {}", unmet.requirement, unmet.reason))]);
    }
    if driver.mended_findings > 0 {
        let gone = counted(driver.mended_findings, "finding");
        page.line(&[(DOUBTFUL, &format!("  The baseline has {gone} that this run has not. Write it again."))]);
    }
}
