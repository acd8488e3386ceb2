//! Well-known drivers that are installed with no registration, as is common in containers.

use crate::installed::{self, SearchPath};
use icd_scan::discovery::Candidate;
use std::path::{Path, PathBuf};

/// A vendor, and its driver's file from a folder of the library path.
const WELL_KNOWN: &[(&str, &str)] = &[
    ("NVIDIA", "libnvidia-opencl.so.1"),
    ("ROCm", "libamdocl64.so"),
    ("ROCm", "libamdocl64.so.2"),
    ("ROCm", "/opt/rocm/lib/libamdocl64.so"),
    ("Intel", "libigdrcl.so"),
    ("Intel", "intel-opencl/libigdrcl.so"),
    ("Intel", "libintelocl.so"),
    ("Intel", "intel-ocl-cpu/libintelocl.so"),
    ("PoCL", "libpocl.so.2"),
    ("Mesa", "libRusticlOpenCL.so.1"),
    ("Mesa", "libMesaOpenCL.so.1"),
];

/// Each with its vendor.
pub fn find<'a>(
    registered: impl Iterator<Item = &'a Candidate>,
    search_path: &SearchPath,
) -> Vec<(&'static str, PathBuf)> {
    let mut known: Vec<_> = registered.filter_map(|candidate| search_path.resolve(&library_of(candidate))).collect();
    let mut found = Vec::new();
    for (vendor, name) in WELL_KNOWN {
        let native = search_path.find(name).into_iter().find(|file| installed::foreign_architecture(file).is_none());
        if let Some(file) = native.filter(|file| !known.iter().any(|other| installed::is_same_file(file, other))) {
            known.push(file.clone());
            found.push((*vendor, file));
        }
    }
    found
}

/// A hidden file was not read, but whoever hid it knows of its driver.
fn library_of(candidate: &Candidate) -> PathBuf {
    match (&candidate.skip, &candidate.source) {
        (Some(icd_scan::Skip::Hidden(_)), icd_scan::settings::Source::File(file)) => {
            Candidate::from_file(file, false).library
        }
        _ => Path::to_owned(&candidate.library),
    }
}
