//! The offers whose words or commands are Windows'.

use crate::report::model::facts::Facts;
use crate::report::model::finding::Need;
use crate::report::model::remedy::Offer;
use std::path::Path;

pub fn offers(_: &Facts, need: &Need) -> Vec<Offer> {
    let words = match need {
        Need::Preload(library) => format!("copy {} into the program's folder, as OpenCL.dll", library.display()),
        Need::LibraryFolder(folder) => format!("add {} to PATH", folder.display()),
        Need::Trust(_) => "have an administrator create it anew".into(),
        Need::InstallDriver(vendor) => format!("install {}'s OpenCL driver", vendor.name),
        Need::InstallFile(file) => format!("install the software that has {file}"),
        _ => return Vec::new(),
    };
    vec![Offer::words(words)]
}

pub fn set_variable(name: &str, value: Option<&str>) -> String {
    format!("set \"{name}={}\"", value.unwrap_or_default())
}

/// An `icd-scan` command that needs an administrator.
pub fn with_rights(_: &Facts, arguments: &str) -> Offer {
    Offer::command("in an administrator's shell", format!("icd-scan {arguments}"))
}

pub fn set_file_aside(_: &Facts, file: &Path) -> Offer {
    Offer::words(format!("move {} away", file.display()))
}

pub fn write_registration(_: &Facts, library: &Path, file: &Path) -> Offer {
    Offer::words(format!("name {} in {}", library.display(), file.display()))
}
