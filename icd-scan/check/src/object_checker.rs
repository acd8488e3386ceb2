//! Calls a command in each of its variants, and examines the header of every object that it gives.

use crate::api::{Command, Object, Variant};
use crate::driver::{DeviceUnderTest, ExpectedHeader};
use crate::journal::{self, Case};
use crate::test_result::{Stop, TestResult, fail, optional_if, skip};
use std::cell::RefCell;
use std::collections::HashSet;

/// One call of a command. A failure says what is wrong with the object that it gave.
pub type TestCall<'a> = &'a dyn Fn() -> Result<(), Stop>;

pub struct ObjectChecker<'a> {
    pub device: &'a DeviceUnderTest<'a>,
    one_call_each: Option<OneCallEach<'a>>,
}

/// Hands the first call of each command to a rule, which makes it as it sees fit.
struct OneCallEach<'a> {
    take: &'a dyn Fn(Case, TestCall),
    commands_seen: RefCell<HashSet<&'static str>>,
}

impl<'a> ObjectChecker<'a> {
    pub fn new(device: &'a DeviceUnderTest) -> Result<Self, Stop> {
        device.platform.require_dispatch_data()?;
        Ok(ObjectChecker { device, one_call_each: None })
    }

    /// A checker that judges nothing itself, and gives `take` one call of each command.
    pub fn for_one_call_each(device: &'a DeviceUnderTest, take: &'a dyn Fn(Case, TestCall)) -> Result<Self, Stop> {
        Ok(ObjectChecker {
            one_call_each: Some(OneCallEach { take, commands_seen: RefCell::default() }),
            ..Self::new(device)?
        })
    }

    /// If so, a command's further variants need no preparation.
    pub fn makes_one_call_each(&self) -> bool {
        self.one_call_each.is_some()
    }

    /// Examines a command that makes an object. `how` says what sets this call apart from the command's others.
    ///
    /// With one call each, `make` may run on several threads at once. It may only read what it captures.
    pub fn made_by<F: Copy, T: Object>(
        &self,
        command: Command<F>,
        how: &str,
        make: impl Fn(F, Variant) -> Result<*mut T, Stop>,
    ) {
        let (header, release) = (self.device.platform.header, T::release_function(self.device.cl));
        self.each_variant(command, how, T::HANDLE, |function, variant| {
            // A driver may reuse the first object's memory for the second.
            for _ in 0..2 {
                let object = make(function, variant)?;
                require_sound(header, object)?;
                // SAFETY: see `driver`.
                unsafe { release(object) };
            }
            Ok(())
        });
    }

    /// Examines a command that gives objects of the type `handle`, which are not to be released.
    ///
    /// `list` is under the same condition as `make` in [`ObjectChecker::made_by`].
    pub fn given_by<F: Copy, T>(
        &self,
        command: Command<F>,
        how: &str,
        handle: &str,
        list: impl Fn(F) -> Result<Vec<*mut T>, Stop>,
    ) {
        let header = self.device.platform.header;
        self.each_variant(command, how, handle, |function, _| require_all_sound(header, &list(function)?));
    }

    /// Tries a case for each variant. A failure of `examine` says what is wrong with the object.
    fn each_variant<F: Copy>(
        &self,
        command: Command<F>,
        how: &str,
        handle: &str,
        examine: impl Fn(F, Variant) -> Result<(), Stop>,
    ) {
        // SAFETY: the command's name fixes its type, and the address is only called as that.
        unsafe {
            let examine = |address, variant| examine(cl_abi::function_at(address), variant);
            self.each_variant_by_address(command.cast(), how, handle, &examine);
        }
    }

    /// Apart from the above, so that it is compiled once and not for each of the commands.
    fn each_variant_by_address(
        &self,
        command: Command<()>,
        how: &str,
        handle: &str,
        examine: &dyn Fn(usize, Variant) -> Result<(), Stop>,
    ) {
        let address = || self.device.address(command.name, command.origin);
        let examine_at = |address: Result<usize, Stop>, variant| {
            optional_if(command.is_optional(), address.and_then(|address| examine(address, variant)))
        };
        for &variant in command.variants() {
            let case = Case::of(command.name).giving(handle);
            if let Some(one_call_each) = &self.one_call_each {
                if one_call_each.commands_seen.borrow_mut().insert(command.name) {
                    let address = address();
                    (one_call_each.take)(case, &|| examine_at(address.clone(), variant));
                }
                return;
            }
            let glue = if variant.name.is_empty() || how.is_empty() { "" } else { "; " };
            examine_case(case.with_variant(&format!("{}{glue}{how}", variant.name)), || examine_at(address(), variant));
        }
    }
}

/// Tries a case whose failure says what is wrong with an object, and adds where the object came from.
pub fn examine_case(case: Case, examine: impl FnOnce() -> Result<(), Stop>) {
    let (subject, title) = (case.subject.clone(), case.title());
    journal::try_case(case, || -> TestResult {
        match examine() {
            Ok(()) => Ok(subject),
            Err(Stop::Fail(fault)) => fail(format!("the object from {title} {fault}")),
            Err(other) => Err(other),
        }
    });
}

pub fn require_sound<T>(header: ExpectedHeader, object: *mut T) -> Result<(), Stop> {
    match header.fault(object) {
        Some(fault) => fail(fault),
        None => Ok(()),
    }
}

pub fn require_all_sound<T>(header: ExpectedHeader, objects: &[*mut T]) -> Result<(), Stop> {
    if objects.is_empty() {
        return skip("the driver gave no object");
    }
    objects.iter().try_for_each(|&object| require_sound(header, object))
}
