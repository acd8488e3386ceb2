//! Checks on a finished `libOpenCL.so.1`, for any architecture.

use crate::{Run, workspace};
use std::{collections::BTreeSet, fs, path::Path, process::Command};

/// As `name@@VERSION`.
pub fn exports(library: &Path) -> BTreeSet<String> {
    let listing = Command::new("readelf").args(["--dyn-syms", "--wide"]).arg(library).ok();
    let rows = listing.lines().map(|line| line.split_whitespace().collect::<Vec<_>>()).filter(|row| row.len() >= 8);
    rows.filter(|row| row[4] != "LOCAL" && row[6].parse::<u16>().is_ok()).map(|row| row[7].to_owned()).collect()
}

pub fn assert_is_a_drop_in(library: &Path) {
    let script = fs::read_to_string(workspace().join("loader/link/generated/libOpenCL.map")).unwrap();
    let mut version = "";
    let mut expected = BTreeSet::new();
    for line in script.lines().map(str::trim) {
        version = line.strip_suffix(" {").unwrap_or(version);
        expected.extend(
            line.strip_suffix(';').filter(|name| name.starts_with("cl")).map(|name| format!("{name}@@{version}")),
        );
    }
    assert_eq!((expected.len(), exports(library)), (134, expected));

    let dynamic = Command::new("readelf").arg("--dynamic").arg(library).ok();
    let values =
        |tag| dynamic.lines().filter(move |line| line.contains(tag)).filter_map(|line| line.split(['[', ']']).nth(1));
    assert_eq!(values("(SONAME)").collect::<Vec<_>>(), ["libOpenCL.so.1"]);
    let is_libcs =
        |name: &&str| ["libc.so", "ld-linux", "libdl.so", "libpthread.so"].iter().any(|own| name.starts_with(own));
    assert_eq!(values("(NEEDED)").find(|name| !is_libcs(name)), None);
}
