//! Where configuration lives.

use super::environment::{Environment, path_list};
use std::path::PathBuf;

/// The `OpenCL` folders, which hold `loader.json` and, on Unix, `vendors`.
#[derive(Clone, Debug, Default)]
pub struct Places {
    /// None in a privileged process.
    pub user: Option<PathBuf>,
    pub system: PathBuf,
    pub system_vendors: Vec<PathBuf>,
}

impl Places {
    #[cfg(unix)]
    pub fn new(environment: &Environment) -> Self {
        let system = match option_env!("OCL_LOADER_SYSCONFDIR") {
            Some(folder) => PathBuf::from(folder).join("OpenCL"),
            None if cfg!(target_os = "android") => "/system/vendor/Khronos/OpenCL".into(),
            None if cfg!(target_os = "freebsd") => "/usr/local/etc/OpenCL".into(),
            None => "/etc/OpenCL".into(),
        };
        let mut system_vendors = packagers_vendors();
        if system_vendors.is_empty() {
            system_vendors.push(system.join("vendors"));
            system_vendors.extend((!cfg!(target_os = "android")).then(|| "/usr/share/OpenCL/vendors".into()));
        }
        let home = || Some(absolute(environment, "HOME")?.join(".config"));
        let user = absolute(environment, "XDG_CONFIG_HOME").or_else(home).map(|folder| folder.join("OpenCL"));
        Places { user, system, system_vendors }
    }

    #[cfg(windows)]
    pub fn new(environment: &Environment) -> Self {
        let system = absolute(environment, "ProgramData").unwrap_or_else(crate::os::program_data).join("OpenCL");
        let user = absolute(environment, "APPDATA").map(|folder| folder.join("OpenCL"));
        Places { user, system, system_vendors: packagers_vendors() }
    }
}

fn packagers_vendors() -> Vec<PathBuf> {
    path_list(option_env!("OCL_LOADER_VENDOR_DIRS").unwrap_or_default().as_ref())
}

fn absolute(environment: &Environment, name: &str) -> Option<PathBuf> {
    environment.get(name).map(PathBuf::from).filter(|path| path.is_absolute())
}
