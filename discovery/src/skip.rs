//! Why a place, a file, a driver, a platform or a layer was passed over.

use crate::{failure::Failure, source::Source};
use cl_abi::{Status, query};
use std::{fmt, io, path::PathBuf};

#[derive(Debug)]
pub enum Skip {
    Unreadable(io::Error),
    NotAFile,
    TooLarge { limit: u64 },
    NotText,
    WrongExtension(&'static str),
    Empty,
    Untrusted { path: PathBuf, why: TrustFault },
    Hidden(PathBuf),
    BadValue(&'static str),
    SwitchedOff,
    DeviceUnavailable(&'static str),

    Disabled { pattern: String, by: Source },
    NotSelected(Source),

    LeftOut(Failure),
    Interrupted,

    CannotLoad(String),
    Duplicate(String),
    IsLoader,
    LinksLoader,
    NotADriver(&'static str),
    NoPlatform(query::Error),

    BadPlatform,
    DuplicatePlatform,
    QueryFailed(&'static str, query::Error),
    NoIcdExtension,
    HalfTagged,
    LacksIcd2Function(&'static str),
    DataRefused(Status),
    DataLost,

    NotALayer(&'static str),
    NoLayerVersion(query::Error),
    LayerVersion(u32),
    LayerFailed(Status),
    NoLayerTable,
}

#[derive(Debug, PartialEq)]
pub enum TrustFault {
    WorldWritable,
    GroupWritable,
    Stranger,
    NoAdministrator,
    WritableBy(String),
}

impl Skip {
    /// Whether someone asked for this, so that it is no fault.
    pub fn is_intended(&self) -> bool {
        matches!(self, Skip::Empty | Skip::Hidden(_) | Skip::SwitchedOff | Skip::Disabled { .. } | Skip::NotSelected(_))
    }

    /// Whether the loader says so on stderr unasked: it ignores what a user wrote, or leaves out what would have run.
    pub fn is_announced(&self) -> bool {
        use Skip::*;
        match self {
            Unreadable(error) => error.kind() == io::ErrorKind::PermissionDenied,
            NotAFile | TooLarge { .. } | NotText | WrongExtension(_) | Untrusted { .. } => true,
            LeftOut(_) | Interrupted => true,
            _ => false,
        }
    }

    pub fn is_absence(&self) -> bool {
        matches!(self, Skip::Unreadable(error) if error.kind() == io::ErrorKind::NotFound)
    }

    pub fn log(&self, subject: &dyn fmt::Display) {
        log::log!(if self.is_intended() { log::Level::Info } else { log::Level::Warn }, "skipped: {subject} {self}");
    }
}

impl From<io::Error> for Skip {
    fn from(error: io::Error) -> Self {
        Skip::Unreadable(error)
    }
}

impl std::error::Error for Skip {}

/// Each is shown behind the name of what was passed over.
impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unreadable(error) => write!(f, "cannot be read: {error}"),
            Self::NotAFile => f.write_str("is not a regular file"),
            Self::TooLarge { limit } => write!(f, "is larger than {} KiB", limit / 1024),
            Self::NotText => f.write_str("holds a NUL byte, so it is UTF-16 or binary; save it as UTF-8"),
            Self::WrongExtension(extension) => {
                write!(f, "is not read, because its name does not end with `{extension}` in lower case")
            }
            Self::Empty => f.write_str("names no library"),
            Self::Untrusted { path, why } => write!(f, "is not trusted: {} {why}", path.display()),
            Self::Hidden(by) => write!(f, "is hidden by {}", by.display()),
            Self::BadValue(fault) => write!(f, "has a registry value that {fault}"),
            Self::SwitchedOff => f.write_str("is switched off in the registry"),
            Self::DeviceUnavailable(state) => write!(f, "belongs to a device that {state}"),

            Self::Disabled { pattern, by } => write!(f, "is disabled by `{pattern}` in {by}"),
            Self::NotSelected(by) => write!(f, "is not selected by {by}"),

            Self::LeftOut(failure) => write!(f, "{failure}, so this program runs without it; `icd-scan` tells more"),
            Self::Interrupted => f.write_str("was starting on another thread when this process was forked"),

            Self::CannotLoad(why) => write!(f, "cannot be loaded: {why}"),
            Self::Duplicate(first) => write!(f, "is loaded already, through {first}"),
            Self::IsLoader => f.write_str("is an OpenCL loader, not a driver"),
            Self::LinksLoader => f.write_str("is not a driver: it only links an OpenCL loader"),
            Self::NotADriver(function) => write!(f, "is not a driver: it lacks {function}"),
            Self::NoPlatform(error) => write!(f, "has no platform: {error}"),

            Self::BadPlatform => f.write_str("has a platform whose handle or table cannot be read"),
            Self::DuplicatePlatform => f.write_str("has a platform that another driver has given already"),
            Self::QueryFailed(query, error) => write!(f, "has a platform that does not answer {query}: {error}"),
            Self::NoIcdExtension => f.write_str("has a platform that does not list cl_khr_icd"),
            Self::HalfTagged => f.write_str("has a platform with only one of the two ICD 2 tags"),
            Self::LacksIcd2Function(function) => write!(f, "has an ICD 2 platform but lacks {function}"),
            Self::DataRefused(status) => write!(f, "refused its dispatch data: {status}"),
            Self::DataLost => f.write_str("accepted its dispatch data but did not store it"),

            Self::NotALayer(function) => write!(f, "is not a layer: it lacks {function}"),
            Self::NoLayerVersion(error) => write!(f, "does not answer CL_LAYER_API_VERSION: {error}"),
            Self::LayerVersion(version) => write!(f, "has layer API version {version}, not 100"),
            Self::LayerFailed(status) => write!(f, "failed to start: {status}"),
            Self::NoLayerTable => f.write_str("started, but gave no readable table"),
        }
    }
}

impl fmt::Display for TrustFault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::WorldWritable => f.write_str("is writable by everyone"),
            Self::GroupWritable => f.write_str("is writable by a group that other users are in"),
            Self::Stranger => f.write_str("belongs to another user"),
            Self::NoAdministrator => f.write_str("does not belong to an administrator"),
            Self::WritableBy(account) => write!(f, "can be changed by {account}"),
        }
    }
}
