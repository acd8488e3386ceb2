//! The header that every object begins with, and the plumbing of handles.

use cl_abi::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering};

/// The table that every object points to. A loader with ICD 2 reads only its two tags, and an older loader calls
/// through the rest.
static TABLE: [AtomicPtr<c_void>; SLOT_COUNT] = [const { AtomicPtr::new(std::ptr::null_mut()) }; SLOT_COUNT];

/// Fills the table before the first object leaves the driver.
pub fn fill_table(functions: &Dispatch) {
    let tagged = [slot::clGetPlatformIDs.index(), slot::clUnloadCompiler.index()];
    for (slot, (entry, &function)) in TABLE.iter().zip(functions.addresses()).enumerate() {
        entry.store(if tagged.contains(&slot) { CL_ICD2_TAG_KHR as *mut c_void } else { function }, Ordering::Release);
    }
}

#[repr(C)]
pub struct Object<T> {
    dispatch: &'static [AtomicPtr<c_void>; SLOT_COUNT],
    pub dispatch_data: AtomicPtr<c_void>,
    pub body: T,
}

pub type Shared<T> = Arc<Object<T>>;
pub type Outcome<T> = Result<T, cl_int>;

/// The contents of one kind of reference-counted object.
pub trait Body: Sized {
    type Target;
    const INVALID: cl_int;
}

impl<T> Object<T> {
    /// For the objects that exist before the loader has set any dispatch data.
    pub const fn root(body: T) -> Self {
        Object { dispatch: &TABLE, dispatch_data: AtomicPtr::new(std::ptr::null_mut()), body }
    }

    /// The only way to make any other object, so that none can miss the dispatch data.
    pub fn child<U>(&self, body: U) -> Shared<U> {
        let dispatch_data = AtomicPtr::new(self.dispatch_data.load(Ordering::Acquire));
        Arc::new(Object { dispatch: &TABLE, dispatch_data, body })
    }

    pub fn handle<H>(&self) -> *mut H {
        (&raw const *self).cast_mut().cast()
    }
}

impl<T> std::ops::Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.body
    }
}

/// A new reference to the object behind a handle.
pub unsafe fn get<T: Body>(handle: *mut T::Target) -> Outcome<Shared<T>> {
    if handle.is_null() {
        return Err(T::INVALID);
    }
    Arc::increment_strong_count(handle.cast::<Object<T>>());
    Ok(Arc::from_raw(handle.cast()))
}

pub unsafe extern "system" fn retain<T: Body>(handle: *mut T::Target) -> cl_int {
    status(|| get::<T>(handle).map(std::mem::forget))
}

pub unsafe extern "system" fn release<T: Body>(handle: *mut T::Target) -> cl_int {
    status(|| get::<T>(handle).map(|object| Arc::decrement_strong_count(Arc::as_ptr(&object))))
}

/// Without the reference that the query itself holds.
pub fn reference_count<T>(object: &Shared<T>) -> cl_uint {
    Arc::strong_count(object) as cl_uint - 1
}

pub fn status(work: impl FnOnce() -> Outcome<()>) -> cl_int {
    work().err().unwrap_or(CL_SUCCESS)
}

pub fn require(condition: bool, error: cl_int) -> Outcome<()> {
    if condition { Ok(()) } else { Err(error) }
}

/// Hands a new object to the program.
pub unsafe fn created<T: Body>(errcode_ret: *mut cl_int, make: impl FnOnce() -> Outcome<Shared<T>>) -> *mut T::Target {
    match make() {
        Ok(object) => {
            query::store(errcode_ret, CL_SUCCESS);
            Arc::into_raw(object).cast_mut().cast()
        }
        Err(error) => refuse(error, errcode_ret),
    }
}

/// Defines a `clGet…Info` function from its answers, each a slice.
macro_rules! info_function {
    ($function:ident($handle:ident: $type:ty) -> $object:pat = $lookup:expr; $($name:pat => $value:expr,)*) => {
        pub unsafe extern "system" fn $function($handle: $type, name: cl_uint, room: usize, out: *mut c_void, size: *mut usize) -> cl_int {
            match $lookup {
                Ok($object) => match name {
                    $($name => query::answer(&$value[..], room, out, size),)*
                    _ => CL_INVALID_VALUE,
                },
                Err(error) => error,
            }
        }
    };
}
