//! The properties, on seeded inputs that are made of the pieces that each parser cares about.
#![cfg(unix)]

mod properties;

use cl_abi::Version;
use std::panic::catch_unwind;

fn holds(property: fn(&[u8]), pieces: &[&'static str]) {
    let mut random = fastrand::Rng::with_seed(31);
    for _ in 0..4000 {
        let mut input = Vec::new();
        for _ in 0..random.usize(0..14) {
            if random.usize(0..13) == 0 {
                input.extend((0..random.usize(1..4)).map(|_| random.u8(..)));
            } else {
                input.extend(pieces[random.usize(..pieces.len())].bytes());
            }
        }
        assert!(catch_unwind(|| property(&input)).is_ok(), "the input was \"{}\"", input.escape_ascii());
    }
}

#[test]
fn an_icd_file_reads_the_same_however_it_is_saved() {
    holds(properties::icd_file, &["lib.so", "/opt/a b", "#", " ", "\t", "\n", "\r", "\u{feff}", "\0"]);
}

#[test]
fn lists_split_and_patterns_match_as_defined() {
    holds(properties::lists, &["a", "A", "ab", "b", "*", "*", ",", ":", " ", "é"]);
}

#[test]
fn a_settings_file_reads_the_same_however_it_is_saved() {
    holds(
        properties::settings_file,
        &[
            "{",
            "}",
            "{}",
            r#"{"disable": ["a"]}"#,
            r#""sort":"#,
            r#""none""#,
            r#"{"programs":"#,
            r#"{"a":"#,
            "1",
            "[",
            ",",
            " ",
            "\n",
        ],
    );
}

#[test]
fn device_patterns_choose_as_defined() {
    let pieces =
        ["0", "1", "2", "5", "7", "gpu", "cpu", "all", "acme", "GPU-", "!", ":", ",", ",", ",", "*", "-", " ", "b"];
    holds(properties::devices, &pieces);
    holds(
        properties::devices,
        &["0,", "2,", "4,", "gpu:1,", "acme:0,", "other:1,", "!1,", "!gpu:0,", "cpu,", "!cpu,", "2c,"],
    );
}

#[test]
fn a_programs_entry_reads_as_the_top_level_does() {
    let keys = [r#""enable":["a"],"#, r#""visible_devices":[0,"!1"],"#, r#""sort":"none","#, r#""disable_layers":[],"#];
    holds(
        properties::program_entry,
        &[&keys[..], &[r#""later":{"a":[1]},"#, r#""select":7,"#, r#""enable":7,"#]].concat(),
    );
}

#[test]
fn a_version_survives_being_written() {
    holds(properties::version, &["1", "3", "0", "3.1", "99999", ".", " ", "x"]);
}

#[test]
fn the_order_is_stable_and_starts_no_device_for_nothing() {
    holds(properties::order, &["\u{2}", "\u{3}", "\n", "\u{1a}", "B", "0"]);
}

#[test]
fn each_version_has_its_table_length() {
    let length = |text: &str| Version::parse(text.as_bytes()).map(Version::table_length);
    let versions = ["1.0 x", "1.1", "1.2 x", "2.0 x", "2.1 x", "2.2 x", "3.0 x", "3.1 x", "9.0 x", "0.1 x"];
    assert_eq!(
        versions.map(|version| length(&format!("OpenCL {version}"))),
        [66, 89, 108, 136, 144, 146, 149, 150, 150, 66].map(Some)
    );
    assert_eq!(["", "OpenCL", "OpenCL 3", "OpenCL .1", "opencl 3.0", "OpenCL +3.0"].map(length), [None; 6]);
}
