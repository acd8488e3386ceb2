//! Reads the observer's records.

use super::format;
use crate::model::listing::{Device, PlatformName};
use crate::model::process::{Binding, DeviceQuery, Library, LibraryId, Process, Request, RunStage, SearchRule};
use discovery::os::path_from_bytes;
use std::collections::HashMap;
use std::path::PathBuf;
use terminal::lossy;

/// A file that was to be run in the process with this id.
#[derive(Clone, Debug, Default)]
pub struct Exec {
    pub id: i32,
    pub file: PathBuf,
    pub has_failed: bool,
}

struct Record<'a> {
    kind: &'a str,
    image: i64,
    process: i32,
    thread: i32,
    fields: Vec<&'a [u8]>,
}

/// A process, and what it takes to read its later records.
#[derive(Clone, Default)]
struct Image {
    process: Process,
    objects: HashMap<i64, LibraryId>,
    /// The request that the linker is working on.
    request: Option<Request>,
    environments: usize,
    /// By thread.
    open_calls: HashMap<i32, String>,
    open_queries: HashMap<i32, DeviceQuery>,
}

/// The processes, and the files that were run without a word from them. `first` is the program itself.
pub fn read(bytes: &[u8], first: Exec) -> (Vec<Process>, Vec<Exec>) {
    let mut images: Vec<Image> = Vec::new();
    let (mut index_of, mut first_of_image) = (HashMap::new(), HashMap::new());
    // For each process's id: the image that last ran in it or has spawned it.
    let mut holders: HashMap<i32, usize> = HashMap::new();
    let (mut silent, mut failed) = (HashMap::from([(first.id, first)]), Vec::new());
    let mut fields = bytes.split(|&byte| byte == 0);
    while let Some(record) = Record::read(&mut fields) {
        if record.kind == format::START {
            let mut image = Image::default();
            image.process.parent = holders.get(&record.process).or(holders.get(&(record.number(0) as i32))).copied();
            index_of.insert((record.image, record.process), images.len());
            first_of_image.insert(record.image, images.len());
            images.push(image);
            silent.remove(&record.process);
        }
        let Some(&first) = first_of_image.get(&record.image) else { continue };
        let index = match index_of.get(&(record.image, record.process)) {
            Some(&index) => index,
            // Most forks only start another program.
            None if [format::EXEC, format::EXEC_FAILED].contains(&record.kind) => first,
            None => {
                images.push(images[first].forked(first, &record));
                *index_of.entry((record.image, record.process)).or_insert(images.len() - 1)
            }
        };
        holders.insert(record.process, index);
        match record.kind {
            format::EXEC => {
                let (id, name) = (record.number(0) as i32, record.path(1));
                // A spawned child may have spoken before its parent could say that it is there.
                if id == record.process || holders.get(&id).is_none_or(|&holder| holder < index) {
                    let is_bare = discovery::os::is_bare_name(&name);
                    let file = if is_bare { name } else { images[index].process.folder.join(name) };
                    silent.insert(id, Exec { id, file, has_failed: false });
                }
            }
            format::EXEC_FAILED => {
                failed.extend(silent.remove(&record.process).map(|exec| Exec { has_failed: true, ..exec }))
            }
            _ => images[index].add(&record),
        }
    }
    let mut silent: Vec<Exec> = silent.into_values().chain(failed).collect();
    silent.sort_by_key(|exec| exec.id);
    (images.into_iter().map(Image::finish).collect(), silent)
}

fn number(field: &[u8]) -> Option<i64> {
    std::str::from_utf8(field).ok()?.parse().ok()
}

impl<'a> Record<'a> {
    /// None at the end, or at a record that a full disk has cut short.
    fn read(fields: &mut impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        let count = usize::try_from(number(fields.next()?)?).ok()?;
        let kind = std::str::from_utf8(fields.next()?).ok()?;
        let mut next = || number(fields.next()?);
        let (image, process, thread) = (next()?, next()? as i32, next()? as i32);
        let fields: Vec<_> = fields.take(count).collect();
        (fields.len() == count).then_some(Record { kind, image, process, thread, fields })
    }

    fn bytes(&self, at: usize) -> &'a [u8] {
        self.fields.get(at).copied().unwrap_or_default()
    }

    fn number(&self, at: usize) -> i64 {
        number(self.bytes(at)).unwrap_or(0)
    }

    fn text(&self, at: usize) -> String {
        lossy(self.bytes(at))
    }

    fn platform(&self, at: usize) -> PlatformName {
        PlatformName { name: self.text(at), version: self.text(at + 1) }
    }

    fn path(&self, at: usize) -> PathBuf {
        path_from_bytes(self.bytes(at))
    }
}

impl Image {
    /// A child that begins with this record. It has its parent's libraries, and has made no call yet.
    fn forked(&self, index: usize, record: &Record) -> Self {
        let mut child = Image { open_calls: HashMap::new(), open_queries: HashMap::new(), ..self.clone() };
        (child.process.id, child.process.parent) = (record.process, Some(index));
        (child.process.signal, child.process.frames) = (None, Vec::new());
        (child.process.called, child.process.driver_users) = (None, Vec::new());
        child.process.is_helper = !self.open_calls.is_empty() && record.kind != format::CALL;
        child
    }

    fn add(&mut self, record: &Record) {
        let object = |at| self.objects.get(&record.number(at)).copied();
        let (first_object, second_object) = (object(0), object(1));
        let process = &mut self.process;
        match record.kind {
            format::START => {
                process.id = record.process;
                (process.started_as, process.executable) = (record.path(1), record.path(2));
                process.first_argument = record.path(3);
            }
            format::ENVIRONMENT => {
                self.environments += 1;
                process.folder = record.path(0);
                process.variables.clear();
            }
            format::VARIABLE_IS => {
                let mut parts = record.bytes(0).splitn(2, |&byte| byte == b'=').map(path_from_bytes);
                let (Some(name), Some(value)) = (parts.next(), parts.next()) else { return };
                if self.environments == 1 {
                    process.first_variables.entry(name.clone().into()).or_insert(value.clone().into());
                }
                process.variables.entry(name.into()).or_insert(value.into());
            }
            format::OTHER_USER => process.has_changed_user = true,
            format::RESTART => process.is_helper = true,
            format::MAIN => process.has_reached_main = true,
            format::REQUEST => {
                let request = Request { name: record.path(1), asker: first_object.unwrap_or(0) };
                process.not_found.extend(self.request.replace(request));
            }
            format::OPEN => self.add_library(record),
            format::CLOSE => first_object.into_iter().for_each(|id| process.libraries[id].is_closed = true),
            format::LOOKUP if record.bytes(2) != b"clGetPlatformIDs" => process.driver_users.extend(first_object),
            format::BINDING => {
                let binding = |(user, owner)| Binding { user, owner, symbol: record.text(2) };
                process.bindings.extend(first_object.zip(second_object).map(binding));
            }
            format::CALL => {
                process.called = process.called.or(second_object);
                self.open_calls.insert(record.thread, record.text(0));
            }
            format::RETURN => {
                self.open_calls.remove(&record.thread);
                let query = self.open_queries.remove(&record.thread);
                process.device_queries.extend(query.filter(|query| !process.device_queries.contains(query)));
                process.statuses.insert(record.text(0), record.number(1) as i32);
                let used = (record.platform(2), record.text(4));
                if !used.1.is_empty() && !process.contexts.contains(&used) {
                    process.contexts.push(used);
                }
            }
            format::PLATFORM => {
                process.platforms.truncate(record.number(0) as usize);
                process.platforms.push(record.platform(1));
            }
            format::DEVICES => {
                let query =
                    DeviceQuery { platform: record.platform(0), types: record.number(2) as u64, devices: vec![] };
                self.open_queries.insert(record.thread, query);
            }
            format::DEVICE => {
                if let Some(query) = self.open_queries.get_mut(&record.thread) {
                    query.devices.push(Device { name: record.text(0), types: record.number(1) as u64 });
                }
            }
            format::NOTES => process.loader_notes = record.text(0).lines().map(String::from).collect(),
            format::SIGNAL => process.signal = Some(record.number(0) as i32),
            format::FRAME => process.frames.push(record.number(0) as u64),
            _ => {}
        }
    }

    fn add_library(&mut self, record: &Record) {
        let process = &mut self.process;
        let request = self.request.take();
        let path = match record.path(1) {
            _ if process.libraries.is_empty() => process.executable.clone(),
            path => process.folder.join(path),
        };
        self.objects.insert(record.number(0), process.libraries.len());
        process.libraries.push(Library {
            path,
            request,
            // These are the LA_SER_ flags of link.h.
            found_by: match record.number(3) {
                0x02 => SearchRule::LibraryPath,
                0x04 => SearchRule::RunPath,
                0x08 | 0x40 => SearchRule::System,
                _ => SearchRule::FullPath,
            },
            base: record.number(2) as u64,
            has_entry_points: record.number(4) != 0,
            moment: match (self.environments, process.has_reached_main) {
                (2.., _) => RunStage::Later,
                (_, true) => RunStage::BeforeOpenCl,
                (_, false) => RunStage::BeforeMain,
            },
            is_loaded_in_call: self.open_calls.contains_key(&record.thread),
            is_closed: false,
        });
    }

    fn finish(mut self) -> Process {
        self.process.not_found.extend(self.request);
        self.process.is_main_thread_in_call = self.open_calls.contains_key(&self.process.id);
        self.process.unfinished_call = self.open_calls.into_values().min();
        self.process
    }
}
