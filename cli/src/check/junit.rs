//! The results as JUnit XML. Only errors are failures there, as in the exit status.

use super::results::{DriverResults, Results, RuleResult, Status};
use icd_scan::text::printable;
use quick_xml::events::{BytesDecl, BytesText, Event};
use std::io::Result;

type Writer = quick_xml::Writer<Vec<u8>>;

pub fn document(results: &Results) -> Result<Vec<u8>> {
    let mut writer = Writer::new_with_indent(Vec::new(), b' ', 2);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    writer
        .create_element("testsuites")
        .write_inner_content(|writer| results.drivers.iter().try_for_each(|driver| suite(writer, driver)))?;
    Ok([writer.into_inner(), b"\n".into()].concat())
}

fn suite(writer: &mut Writer, driver: &DriverResults) -> Result<()> {
    let name = printable(&driver.name);
    let skipped = driver.count(Status::Skipped) + driver.count(Status::Waived);
    let counts =
        [("tests", driver.rules.len()), ("failures", driver.count(Status::Error)), ("errors", 0), ("skipped", skipped)];
    let counts = counts.map(|(key, count)| (key, count.to_string()));
    let element = writer.create_element("testsuite").with_attribute(("name", &*name));
    let element = element.with_attributes(counts.iter().map(|(key, count)| (*key, count.as_str())));
    element
        .write_inner_content(|writer| driver.rules.iter().try_for_each(|result| case(writer, &name, result)))
        .map(drop)
}

fn case(writer: &mut Writer, driver: &str, result: &RuleResult) -> Result<()> {
    let (detail, rule) = (printable(&result.detail), result.rule);
    let message =
        format!("{}: expected: {}; seen: {detail}; section: {}", result.status.label(), rule.expected, rule.section);
    let element = writer.create_element("testcase").with_attributes([("classname", driver), ("name", rule.id)]);
    let content = |writer: &mut Writer| match result.status {
        Status::Error => {
            writer.create_element("failure").with_attribute(("message", &*message)).write_empty().map(drop)
        }
        Status::Waived => {
            writer.create_element("skipped").with_attribute(("message", &*message)).write_empty().map(drop)
        }
        Status::Skipped => {
            writer.create_element("skipped").with_attribute(("message", &*detail)).write_empty().map(drop)
        }
        Status::Passed => writer.create_element("system-out").write_text_content(BytesText::new(&detail)).map(drop),
        Status::Warning | Status::Note => {
            writer.create_element("system-out").write_text_content(BytesText::new(&message)).map(drop)
        }
    };
    element.write_inner_content(content).map(drop)
}
