//! The rules and the results, for people.

use super::results::{Results, Status};
use super::rule::Rule;
use crate::output::*;

pub fn list(rules: &[&Rule]) -> Page {
    let mut page = Page::default();
    for rule in rules {
        page.line(&[
            (HEADING, rule.id),
            (FAINT, &format!("  {}; {}", Status::from(rule.severity).label(), rule.section)),
        ]);
        page.plain(&format!("  {}", rule.expected));
    }
    page
}

pub fn results(results: &Results) -> Page {
    let mut page = Page::default();
    for driver in &results.drivers {
        page.heading(&format!("{} ({})", driver.name, driver.library));
        for result in &driver.rules {
            let style = match result.status {
                Status::Passed => GOOD,
                Status::Error => BAD,
                Status::Warning => DOUBTFUL,
                Status::Note | Status::Waived | Status::Skipped => FAINT,
            };
            let (label, id) = (format!("  {:8}", result.status.label()), result.rule.id);
            if let Status::Passed | Status::Skipped = result.status {
                page.line(&[(style, &label), (PLAIN, &format!("{id:25} ")), (FAINT, &result.detail)]);
            } else {
                page.line(&[(style, &label), (HEADING, id)]);
                for (what, text) in
                    [("expected:", result.rule.expected), ("seen:", &result.detail), ("section:", result.rule.section)]
                {
                    page.plain(&format!("{:10}{what:10}{text}", ""));
                }
            }
        }
        let failed =
            [Status::Error, Status::Warning, Status::Note].map(|status| counted(driver.count(status), status.label()));
        let others = [Status::Passed, Status::Waived, Status::Skipped]
            .map(|status| format!("{} {}", driver.count(status), status.label()));
        page.line(&[(
            if driver.count(Status::Error) == 0 { GOOD } else { BAD },
            &format!("  {}", [failed, others].concat().join(", ")),
        )]);
    }
    page
}
