//! The results of a run as JUnit XML.

use std::io;

use lockstep_core::escape_controls;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use quick_xml::writer::ElementWriter;

use super::report::{CaseResult, Status, SuiteResult, Totals, explain};

type Xml = Writer<Vec<u8>>;

pub fn render(suites: &[SuiteResult]) -> io::Result<Vec<u8>> {
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    counted(&mut xml, "testsuites", "lockstep", suites).write_inner_content(|xml| {
        suites.iter().try_for_each(|suite| {
            counted(xml, "testsuite", &suite.file, std::slice::from_ref(suite))
                .write_inner_content(|xml| suite.cases.iter().try_for_each(|case| write_case(xml, &suite.file, case)))
                .map(drop)
        })
    })?;
    let mut bytes = xml.into_inner();
    bytes.push(b'\n');
    Ok(bytes)
}

fn counted<'a>(xml: &'a mut Xml, tag: &'a str, name: &str, suites: &[SuiteResult]) -> ElementWriter<'a, Vec<u8>> {
    let Totals { passed, failed, errors, time } = Totals::of(suites);
    xml.create_element(tag).with_attributes([
        ("name", legal(name).as_str()),
        ("tests", &(passed + failed + errors).to_string()),
        ("failures", &failed.to_string()),
        ("errors", &errors.to_string()),
        ("time", &format!("{:.3}", time.as_secs_f64())),
    ])
}

fn write_case(xml: &mut Xml, file: &str, case: &CaseResult) -> io::Result<()> {
    let element = xml.create_element("testcase").with_attributes([
        ("name", legal(&case.name).as_str()),
        ("classname", &legal(file)),
        ("time", &format!("{:.3}", case.time.as_secs_f64())),
    ]);
    let (tag, message, lines) = match &case.status {
        Status::Passed => return element.write_empty().map(drop),
        Status::Failed { step, mismatches } => {
            let unmet = mismatches.iter().map(|mismatch| mismatch.what).collect::<Vec<_>>().join(", ");
            ("failure", format!("not as expected: {unmet}"), explain(*step, mismatches))
        }
        Status::Error(error) => {
            let lines = format!("{error:#}").lines().map(str::to_owned).collect::<Vec<_>>();
            ("error", lines.first().cloned().unwrap_or_default(), lines)
        }
    };
    let text = lines.iter().map(|line| legal(line)).collect::<Vec<_>>().join("\n");
    element.write_inner_content(|xml| {
        let detail = xml.create_element(tag).with_attribute(("message", legal(&message).as_str()));
        detail.write_text_content(BytesText::new(&text)).map(drop)
    })?;
    Ok(())
}

/// XML cannot hold control characters or these two, even escaped.
fn legal(text: &str) -> String {
    escape_controls(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
