//! Checks `clSetKernelArg`, and notes what each argument was set to.

use super::declarations::{Declaration, Declarations, argument_count};
use super::handles;
use super::problem::{Id, Problem, Problems, Timing};
use crate::call::{Call, integer, is_an_address};
use crate::model::{Kind, POINTER};
use crate::objects::{Argument, Class, Object, Objects};
use crate::output::counted;
use crate::show::name_of;
use cl_abi::*;
use std::sync::atomic::Ordering::Relaxed;

const KERNEL: usize = 0;
const INDEX: usize = 1;
const SIZE: usize = 2;
const VALUE: usize = 3;

/// A call of `clSetKernelArg` that the driver has yet to accept.
#[derive(Clone, Copy)]
pub struct Setting {
    kernel: &'static Object,
    argument: &'static Argument,
    index: usize,
    size: usize,
    has_value: bool,
    object: Option<&'static Object>,
}

#[inline(always)]
pub fn check(call: &Call, objects: &Objects, declarations: &Declarations, problems: &mut Problems) -> Option<Setting> {
    let kernel = objects.find(call.word(KERNEL))?;
    if !handles::is_plainly_a(Kind::Kernel, kernel) {
        problems.extend(handles::examine(kernel, Kind::Kernel, "`kernel`", CL_INVALID_KERNEL, false));
        if !kernel.is(Kind::Kernel) || problems.refusal().is_some() {
            return None;
        }
    }
    let (index, size, has_value) = (call.word(INDEX), call.word(SIZE), call.get(VALUE) != 0);
    let argument = kernel.arguments.at(index)?;
    let mut setting = Setting { kernel, argument, index, size, has_value, object: None };
    if has_value && !is_an_address(call.word(VALUE)) {
        problems.extend(Some(value_for_its_address(setting, call.word(VALUE), declarations)));
    } else if size == POINTER && has_value && argument.class() != Class::Value {
        match objects.find(integer(call.bytes(VALUE))? as usize) {
            Some(object) if is_plainly_fit(&setting, object) => setting.object = Some(object),
            Some(object) => setting.object = examine_value(setting, object, declarations, problems),
            None => {
                if let Some(object) = objects.find(call.word(VALUE)) {
                    problems.extend(handle_for_its_address(setting, object, declarations));
                }
            }
        }
    }
    Some(setting)
}

#[inline(always)]
fn is_plainly_fit(setting: &Setting, object: &Object) -> bool {
    handles::is_plainly_a(Kind::Memory, object)
        && object.is_made_by_program()
        && matches!(setting.argument.class(), Class::Memory | Class::Unknown)
        && !handles::are_strangers(setting.kernel, object)
}

/// Returns the object if the argument is a handle. A `long` or a `double` can have the same bits by chance.
#[cold]
fn examine_value(
    setting: Setting,
    object: &'static Object,
    declarations: &Declarations,
    problems: &mut Problems,
) -> Option<&'static Object> {
    let Setting { kernel, index, .. } = setting;
    let could_be_an_argument = matches!(object.kind(), Kind::Memory | Kind::Sampler);
    let mut class = setting.class();
    if class == Class::Unknown && (!could_be_an_argument || object.references() == 0) {
        class = declarations.find(kernel, index).map_or(class, |declaration| declaration.class);
        setting.argument.set_class(class);
    }
    let kind = match class {
        Class::Memory => Kind::Memory,
        // Intel's motion estimation takes its accelerator as a sampler.
        Class::Sampler if !object.is(Kind::Accelerator) => Kind::Sampler,
        Class::Unknown if could_be_an_argument => object.kind(),
        _ => return None,
    };
    if !object.is(kind) || object.references() == 0 {
        let subject = capitalized(&declarations.name(kernel, index));
        let problem = handles::examine(object, kind, &subject, kind.facts().error, false);
        problems.extend(problem.map(|problem| problem.told_apart_by(setting.identity())));
    } else if handles::are_strangers(kernel, object) {
        problems.extend(Some(handles::mixture(kernel, object).told_apart_by(setting.identity())));
    }
    Some(object).filter(|object| object.is(kind) && object.is_made_by_program())
}

#[cold]
fn value_for_its_address(setting: Setting, value: usize, declarations: &Declarations) -> Problem {
    let argument = declarations.name(setting.kernel, setting.index);
    let sentence = format!("For {argument}, `arg_value` is {value}. It must be the address of a variable.");
    Problem::error(Id::BadPointer, sentence).timed(Timing::BeforeTheCall).told_apart_by(setting.identity())
}

/// A driver would take the object's first bytes for a handle.
#[cold]
fn handle_for_its_address(setting: Setting, object: &Object, declarations: &Declarations) -> Option<Problem> {
    if !object.is_made_by_program()
        || object.references() == 0
        || !matches!(object.kind(), Kind::Memory | Kind::Sampler)
    {
        return None;
    }
    let (argument, facts) = (declarations.name(setting.kernel, setting.index), object.kind().facts());
    let sentence = format!(
        "For {argument}, `arg_value` is {} itself. It must be the address of a {} variable.",
        name_of(object),
        facts.c_type
    );
    let problem = Problem::error(Id::WrongHandleType, sentence).timed(Timing::Refused(facts.error));
    Some(problem.told_apart_by(setting.identity()))
}

impl Setting {
    fn class(&self) -> Class {
        if self.argument.class() == Class::NotAsked {
            self.declaration();
        }
        self.argument.class()
    }

    /// Asks the driver, unless it is known not to say.
    fn declaration(&self) -> Option<Declaration> {
        if self.argument.class() == Class::Unknown {
            return None;
        }
        let kernel = self.kernel.handle().filter(|&kernel| self.index < argument_count(kernel));
        let declaration = kernel.and_then(|kernel| Declaration::of(kernel, self.index));
        if declaration.is_some() || self.argument.class() == Class::NotAsked {
            self.argument.set_class(declaration.as_ref().map_or(Class::Unknown, |declaration| declaration.class));
        }
        declaration
    }

    fn identity(&self) -> (Option<&'static str>, usize) {
        (self.kernel.label.get().map(|label| label.name.as_str()), self.index)
    }

    /// Notes the argument. Some drivers accept any size, so a new size is checked here.
    #[inline(always)]
    pub fn accept(self, declarations: &Declarations) -> Option<Problem> {
        self.argument.set_object(self.object.map(Object::reference));
        if self.argument.size() == Some(self.size) { None } else { self.accept_new_size(declarations) }
    }

    #[cold]
    fn accept_new_size(self, declarations: &Declarations) -> Option<Problem> {
        self.argument.set_size(self.size);
        let mut declaration = if self.argument.class() == Class::Local { None } else { self.declaration() };
        let is_unchecked =
            self.has_value && self.object.is_none() && declaration.as_ref().is_none_or(Declaration::lacks_its_size);
        if is_unchecked && declarations.needs_a_size_check(self.kernel, self.index, self.size) {
            declaration = declarations.find_with_size(self.kernel, self.index);
        }
        let is_local = match self.argument.class() {
            Class::Unknown => !self.has_value && self.size != POINTER,
            class => class == Class::Local,
        };
        self.argument.is_local.store(is_local, Relaxed);
        if is_local {
            self.kernel.arguments.fits_device.store(0, Relaxed);
        }
        let declaration = declaration.filter(|declaration| declaration.size.is_some_and(|size| size != self.size))?;
        // No call has this size, so the next one is checked too, and its repeats are counted.
        self.argument.set_size(usize::MAX);
        Some(wrong_size(self.kernel, self.index, self.size, Some(declaration), declarations))
    }
}

/// For the functions that set an argument to a pointer.
pub fn accept_pointer(call: &Call, objects: &Objects) {
    let kernel = objects.find_a(Kind::Kernel, call.word(KERNEL));
    if let Some(argument) = kernel.and_then(|kernel| kernel.arguments.at(call.word(INDEX))) {
        argument.set_size(POINTER);
        argument.set_object(None);
    }
}

pub fn accept_clone(call: &Call, objects: &Objects) {
    if let [Some(source), Some(clone)] =
        [call.get(KERNEL), call.result].map(|it| objects.find_a(Kind::Kernel, it as usize))
    {
        clone.arguments.copy_from(&source.arguments);
    }
}

pub fn explain(call: &Call, objects: &Objects, declarations: &Declarations) -> Option<Problem> {
    let (kernel, index) = (objects.find_a(Kind::Kernel, call.word(KERNEL))?, call.word(INDEX));
    let count = argument_count(kernel.handle()?);
    if call.status == CL_INVALID_ARG_INDEX && index >= count {
        let has = counted(count as u64, "argument");
        let sentence = format!("There is no argument {index}: {} has {has}, numbered from 0.", name_of(kernel));
        return Some(Problem::error(Id::CallFailed, sentence).told_apart_by(index));
    }
    if call.status != CL_INVALID_ARG_SIZE || call.function.find("arg_size").is_none() {
        let declaration = declarations.find(kernel, index)?;
        let needs = match declaration.class {
            Class::Local => "It is local memory, which takes a size and NULL.",
            Class::Memory => "It takes the address of a cl_mem.",
            _ => "It takes the address of a value.",
        };
        let sentence =
            format!("{} is a {}. {needs}", capitalized(&declarations.name(kernel, index)), declaration.type_name);
        return Some(super::failures::of_any_call(call, objects).and([sentence]).told_apart_by(index));
    }
    Some(wrong_size(kernel, index, call.word(SIZE), declarations.find_with_size(kernel, index), declarations))
}

fn wrong_size(
    kernel: &Object,
    index: usize,
    size: usize,
    declaration: Option<Declaration>,
    declarations: &Declarations,
) -> Problem {
    let given = counted(size as u64, "byte");
    let expected = match declaration.map(|it| (it.size, it.class, it.type_name)) {
        Some((Some(size), Class::Memory, ty)) => format!("its type {ty} takes a cl_mem of {size} bytes"),
        Some((Some(size), _, ty)) => format!("its type {ty} has {}", counted(size as u64, "byte")),
        Some((None, Class::Local, _)) => "it is local memory, which needs a size that the device can give".into(),
        Some((None, _, ty)) => format!("its type {ty} has another size"),
        None => "the kernel declares another size".into(),
    };
    let sentence =
        format!("{} was given a size of {given}, but {expected}.", capitalized(&declarations.name(kernel, index)));
    Problem::error(Id::ArgumentSize, sentence).told_apart_by((kernel.label.get().map(|label| &label.name), index))
}

pub fn capitalized(words: &str) -> String {
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
