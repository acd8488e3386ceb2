//! The loaders on this machine, and which of them programs get.

use super::child::run_child;
use crate::in_child::Request;
use crate::model::loaders::{Loader, Loaders};
use anyhow::Result;
use discovery::settings::environment::{FILENAMES, LAYER_PATH, LAYERS, PYOPENCL_HOME, VENDOR_PATH, VENDORS};
use probe::Context;
use probe::child::Variables;
use probe::installed::{self, LOADER_NAME, SearchPath, is_same_file};
use std::path::{Path, PathBuf};

pub fn find(context: &Context, search_path: &SearchPath, of_environment: Option<&Path>) -> Result<Loaders> {
    let of_programs = of_programs_with_name(context)?.map(|(path, found_as)| describe(&path, found_as));
    let of_context = context.loader.as_deref().map(|path| describe(path, None));
    let own = of_context.clone().filter(|loader| loader.is_ocl_loader);
    let observed = match of_environment {
        Some(path) => Some(describe(path, None)),
        None if context.loader_is_given => of_context,
        None => of_programs.clone().or(own.clone()),
    };

    let unversioned_name = installed::unversioned_loader_name();
    let mut unversioned = None;
    if unversioned_name != LOADER_NAME {
        unversioned = locate(context, &unversioned_name)?.map(|path| describe(&path, Some(unversioned_name)));
    }

    let mut unused: Vec<Loader> = Vec::new();
    for file in search_path.find(LOADER_NAME).into_iter().chain(context.loader.clone()) {
        if !of_programs.iter().chain(&unused).any(|known| is_same_file(&known.path, &file)) {
            unused.push(describe(&file, None));
        }
    }
    let can_run = own.is_some() || installed::own_loader(None)?.is_some();
    Ok(Loaders { observed, of_programs, own, unused, unversioned, is_given: context.loader_is_given, can_run })
}

/// The loader that programs get, if it is of another make.
pub fn foreign_loader(context: &Context) -> Result<Option<PathBuf>> {
    Ok(of_programs_with_name(context)?.map(|(path, _)| path).filter(|path| !installed::is_ocl_loader(path)))
}

/// The loader that programs get, or that the named program gets, with the bare name that leads to it, if one does.
#[cfg(unix)]
fn of_programs_with_name(context: &Context) -> Result<Option<(PathBuf, Option<String>)>> {
    match context.program.as_deref().and_then(installed::unix::loader_in_run_path) {
        Some(own) => Ok(Some((own, None))),
        None => Ok(locate(context, LOADER_NAME)?.map(|path| (path, Some(LOADER_NAME.into())))),
    }
}

/// The bare name would lead a child to the loader beside this command.
#[cfg(windows)]
fn of_programs_with_name(context: &Context) -> Result<Option<(PathBuf, Option<String>)>> {
    if let Some(program) = &context.program {
        installed::windows::check_architecture(program)?;
    }
    Ok(installed::windows::loader_of(context.program.as_deref()).map(|path| (path, None)))
}

/// Asks the dynamic linker itself, since only it knows all its rules.
fn locate(context: &Context, name: &str) -> Result<Option<PathBuf>> {
    let observation = run_child(context, &Request::Link(vec![name.into()]), &Variables::isolating())?;
    let located = observation.libraries.into_iter().next().and_then(|loaded| loaded.path);
    // A loader that cannot be opened is still the one that programs get.
    let native = || SearchPath::of_process().resolve(name.as_ref()).filter(|file| is_broken_here(file, name));
    Ok(located.map(PathBuf::from).or_else(native))
}

/// The linker finds a library in the folders of its variable, so one that lies there has failed to open.
fn is_broken_here(file: &Path, name: &str) -> bool {
    let listed = SearchPath::of_variable().find(name);
    listed.iter().any(|known| known == file) && installed::foreign_architecture(file).is_none()
}

/// Another make of loader is known by the strings in its file.
fn describe(path: &Path, found_as: Option<String>) -> Loader {
    let bytes = installed::read_loader(path).unwrap_or_default();
    let has = |text: &[u8]| installed::find_bytes(&bytes, text).is_some();
    let mut loader =
        Loader { path: path.to_owned(), is_ocl_loader: has(discovery::LOADER_VENDOR), found_as, ..Loader::default() };
    if !loader.is_ocl_loader {
        let variables = [VENDORS, VENDOR_PATH, FILENAMES, LAYERS, LAYER_PATH];
        loader.variables = variables.into_iter().filter(|name| has(name.as_bytes())).collect();
        loader.vendor_folder = installed::vendor_folder_in(&bytes);
        if has(PYOPENCL_HOME.as_bytes()) {
            loader.own_folder = path.parent().map(Path::to_owned);
        }
    }
    loader
}
