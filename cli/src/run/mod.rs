//! `icd-scan run`.

use crate::installed::{self, LOADER_NAME};
use crate::{Context, WrongUse, arguments::Run, output};
use anyhow::Result;
use icd_scan::settings::environment::{DISABLE, LAYERS, SELECT, VISIBLE_DEVICES};
use std::process::{Command, ExitCode};
use std::{env, io, path::Path, path::PathBuf};

pub fn command(context: &Context, run: &Run) -> Result<ExitCode> {
    let none =
        || WrongUse(format!("no {LOADER_NAME} of ocl-loader is installed beside this command; give --loader PATH"));
    let loader = context.loader.as_deref().ok_or_else(none)?;
    let environment = &context.settings.environment;
    let mut program = Command::new(&run.program[0]);
    program.args(&run.program[1..]);

    let disabled: Vec<_> = environment.text(DISABLE).into_iter().chain(run.disable.iter().cloned()).collect();
    for (name, patterns) in [(SELECT, &run.select), (DISABLE, &disabled), (VISIBLE_DEVICES, &run.devices)] {
        if !patterns.is_empty() {
            program.env(name, patterns.join(","));
        }
    }
    if !run.layer.is_empty() {
        let added = run.layer.iter().map(|layer| installed::library_argument(layer)).collect::<Result<Vec<_>>>()?;
        program.env(LAYERS, join([environment.paths(LAYERS), added].concat())?);
    }
    if environment.is_privileged && program.get_envs().len() > 0 {
        output::complain("icd-scan: a privileged program ignores these options; run it from an ordinary shell");
    }

    let error = start(program, loader)?;
    output::complain(&format!("icd-scan: cannot run {}: {error}", run.program[0].to_string_lossy()));
    Ok(ExitCode::from(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 }))
}

fn join(paths: Vec<PathBuf>) -> Result<std::ffi::OsString> {
    Ok(env::join_paths(&paths).map_err(|error| WrongUse(format!("cannot list {paths:?} in a variable: {error}")))?)
}

/// Becomes the program, and returns only if that fails.
#[cfg(unix)]
fn start(mut program: Command, loader: &Path) -> Result<io::Error> {
    use icd_scan::settings::environment::path_list;
    use installed::{PATH_VARIABLE, SearchPath, is_same_file};

    let inherited = |name| path_list(&env::var_os(name).unwrap_or_default());
    let folder = loader.with_file_name("");
    // A preloaded library answers to its soname, which beats even a program's RPATH. The list is split at spaces, so
    // a path with one is found through the library path.
    let has_space = loader.as_os_str().as_encoded_bytes().contains(&b' ');
    let preload = if has_space { loader.file_name().unwrap_or_default().into() } else { loader.to_owned() };
    program.env("LD_PRELOAD", join([inherited("LD_PRELOAD"), vec![preload]].concat())?);
    // For programs that open `libOpenCL.so`. A system folder is left out, since it would override their RUNPATH.
    if has_space || !SearchPath::of_system().0.iter().any(|system| is_same_file(system, &folder)) {
        program.env(PATH_VARIABLE, join([vec![folder], inherited(PATH_VARIABLE)].concat())?);
    }
    // AddressSanitizer refuses to start behind any preloaded library, though this one replaces nothing of its.
    let mut options = std::ffi::OsString::from("verify_asan_link_order=0:");
    options.push(env::var_os("ASAN_OPTIONS").unwrap_or_default());
    program.env("ASAN_OPTIONS", options);
    Ok(std::os::unix::process::CommandExt::exec(&mut program))
}

/// Exits with the program's status, and returns only if it cannot start.
#[cfg(windows)]
fn start(mut program: Command, loader: &Path) -> Result<io::Error> {
    use std::os::windows::ffi::OsStrExt;
    let folder: Vec<u16> = loader.with_file_name("").as_os_str().encode_wide().chain([0]).collect();
    // SAFETY: the path ends with a NUL. Children inherit the setting, which beats System32.
    unsafe { windows_sys::Win32::System::LibraryLoader::SetDllDirectoryW(folder.as_ptr()) };
    match program.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => Ok(error),
    }
}
