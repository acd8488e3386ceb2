//! Runs clients with all three tools of the debug layer, and reads what validation found.

use scenarios::*;
use serde_json::Value;
use std::{fs, path::PathBuf};

#[derive(Debug)]
pub struct Error {
    /// Whether the driver returned an error for the call.
    pub has_failed: bool,
    #[expect(dead_code, reason = "a failed assertion shows it")]
    pub finding: Value,
}

/// What `icd-scan run --trace=FILE --validate=FILE --profile=FILE` sets.
pub fn variables(world: &World) -> Vec<(&'static str, PathBuf)> {
    vec![
        ("OPENCL_LAYERS", artifacts().join("libocl_debug_layer.so")),
        ("OCL_DEBUG_TRACE", world.write("traces/trace.txt", "")),
        ("OCL_DEBUG_VALIDATE", world.write("findings/findings.json", "")),
        ("OCL_DEBUG_PROFILE", world.write("timelines/timeline.json", "")),
    ]
}

/// The errors of all processes. It also asserts that each tool has written its files.
pub fn errors(world: &World) -> Vec<Error> {
    let documents = |folder| {
        let texts = fs::read_dir(world.path(folder)).unwrap().map(|file| fs::read(file.unwrap().path()).unwrap());
        texts.map(|text| serde_json::from_slice::<Value>(&text).unwrap())
    };
    assert_contains(&world.read("traces/trace.txt"), &["clGetPlatformIDs("]);
    assert!(documents("timelines").all(|timeline| timeline["traceEvents"].is_array()));

    let refused_by_the_layer = ["use-after-release", "release-too-many", "wrong-handle-type"];
    let mut errors = Vec::new();
    for document in documents("findings") {
        for finding in document["findings"].as_array().unwrap().iter().filter(|it| it["severity"] == "error") {
            errors.push(Error {
                has_failed: !finding["status"].is_null() && !refused_by_the_layer.iter().any(|id| finding["id"] == *id),
                finding: finding.clone(),
            });
        }
    }
    errors
}
