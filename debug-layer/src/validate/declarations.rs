//! How a kernel declares its arguments.
//!
//! Many drivers tell only if the program was built with `-cl-kernel-arg-info`. Adding that option would change what the
//! program sees. No driver tells the size of a program's own types. So when a finding depends on either, the layer
//! builds a private copy of the program.

use super::private_build::{self, Recipe, with_kernel};
use crate::below::{self, Handle};
use crate::model::Kind;
use crate::objects::{Class, Object, Objects};
use crate::show::name_of;
use crate::sync::lock;
use cl_abi::*;
use std::collections::HashMap;
use std::sync::{Mutex, atomic::Ordering::Relaxed};

const MOST_REMEMBERED: usize = 256;

#[derive(Clone)]
pub struct Declaration {
    pub name: String,
    pub type_name: String,
    pub class: Class,
    /// The size that `clSetKernelArg` must be given. None for local memory, and where it is unknown.
    pub size: Option<usize>,
}

impl Declaration {
    /// What the driver says, with no more effort.
    pub fn of(kernel: Handle, index: usize) -> Option<Self> {
        let ask = |name| kernel.ask_argument(index as cl_uint, name);
        let space: cl_uint = query::value(ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER)).ok()?;
        let type_name = below::text(ask(CL_KERNEL_ARG_TYPE_NAME))?;
        let class = match space {
            _ if type_name == "sampler_t" => Class::Sampler,
            _ if type_name == "queue_t" => Class::Value,
            _ if type_name.starts_with("image") && type_name.ends_with("_t") => Class::Memory,
            CL_KERNEL_ARG_ADDRESS_GLOBAL | CL_KERNEL_ARG_ADDRESS_CONSTANT => Class::Memory,
            CL_KERNEL_ARG_ADDRESS_LOCAL => Class::Local,
            _ => Class::Value,
        };
        let size = match class {
            Class::Memory | Class::Sampler => Some(size_of::<usize>()),
            Class::Value => size_of_built_in(&type_name),
            _ => None,
        };
        Some(Declaration { name: below::text(ask(CL_KERNEL_ARG_NAME)).unwrap_or_default(), type_name, class, size })
    }

    pub fn lacks_its_size(&self) -> bool {
        self.class == Class::Value && self.size.is_none()
    }
}

fn size_of_built_in(type_name: &str) -> Option<usize> {
    let scalar = type_name.trim_end_matches(|character: char| character.is_ascii_digit());
    let lanes = match type_name.get(scalar.len()..)? {
        "" => 1,
        "2" => 2,
        "3" | "4" => 4,
        "8" => 8,
        "16" => 16,
        _ => return None,
    };
    let size = match scalar.strip_prefix("unsigned ").unwrap_or(scalar) {
        "char" | "uchar" => 1,
        "short" | "ushort" | "half" => 2,
        "int" | "uint" | "float" => 4,
        "long" | "ulong" | "double" => 8,
        _ => return None,
    };
    Some(size * lanes)
}

/// The declarations that came from private builds, by the program's number and the kernel's name.
type Remembered = HashMap<(usize, String), Vec<Declaration>>;

pub struct Declarations {
    objects: &'static Objects,
    remembered: Mutex<Remembered>,
    /// By the platform's number.
    is_pocl: Mutex<HashMap<usize, bool>>,
}

impl Declarations {
    pub fn new(objects: &'static Objects) -> Self {
        Declarations { objects, remembered: Mutex::default(), is_pocl: Mutex::default() }
    }

    /// This may build the program again, so it is only for a call that is suspect already.
    pub fn find(&self, kernel: &Object, index: usize) -> Option<Declaration> {
        let handle = kernel.handle()?;
        if index >= argument_count(handle) {
            return None;
        }
        Declaration::of(handle, index).or_else(|| self.by_private_build(handle, index))
    }

    /// The same, with the size of a program's own type too.
    pub fn find_with_size(&self, kernel: &Object, index: usize) -> Option<Declaration> {
        let found = self.find(kernel, index)?;
        if found.lacks_its_size() {
            self.by_private_build(kernel.handle()?, index).or(Some(found))
        } else {
            Some(found)
        }
    }

    /// Whether the driver, which took `size` bytes for an argument, would have taken any size, and a private
    /// build can tell the right one.
    ///
    /// PoCL does that for vectors and for a program's own types. Other drivers are not tried, since some tell the
    /// program's callback of each refusal.
    pub fn needs_a_size_check(&self, kernel: &Object, index: usize, size: usize) -> bool {
        let try_a_twin = || {
            let program = kernel.handle()?.parent(slot::clGetKernelInfo, CL_KERNEL_PROGRAM)?;
            let accepts_another = |twin| Some(private_build::accepts(twin, index, size + 1));
            Some(
                with_kernel(program, &kernel.label.get()?.name, accepts_another)?
                    && Recipe::of(program)?.is_self_contained(),
            )
        };
        size < query::MAX_BYTES && self.is_on_pocl(kernel) && try_a_twin() == Some(true)
    }

    fn is_on_pocl(&self, kernel: &Object) -> bool {
        let platform = kernel.platform.load(Relaxed);
        if let Some(&is_pocl) = lock(&self.is_pocl).get(&platform) {
            return is_pocl;
        }
        let name_of_platform = || {
            let context = kernel.handle()?.parent(slot::clGetKernelInfo, CL_KERNEL_CONTEXT)?;
            let device = *context.related(slot::clGetContextInfo, CL_CONTEXT_DEVICES).first()?;
            device.parent(slot::clGetDeviceInfo, CL_DEVICE_PLATFORM)?.text(slot::clGetPlatformInfo, CL_PLATFORM_NAME)
        };
        let is_pocl = name_of_platform().is_some_and(|name| name == "Portable Computing Language");
        lock(&self.is_pocl).insert(platform, is_pocl);
        is_pocl
    }

    /// Such as `argument 2 "y" of kernel#1 "saxpy"`.
    pub fn name(&self, kernel: &Object, index: usize) -> String {
        match self.find(kernel, index).filter(|declaration| !declaration.name.is_empty()) {
            Some(declaration) => format!("argument {index} \"{}\" of {}", declaration.name, name_of(kernel)),
            None => format!("argument {index} of {}", name_of(kernel)),
        }
    }

    fn by_private_build(&self, kernel: Handle, index: usize) -> Option<Declaration> {
        let program = kernel.parent(slot::clGetKernelInfo, CL_KERNEL_PROGRAM)?;
        let name = kernel.text(slot::clGetKernelInfo, CL_KERNEL_FUNCTION_NAME)?;
        let key = (self.objects.find_a(Kind::Program, program.address())?.number(), name);
        if let Some(declarations) = lock(&self.remembered).get(&key) {
            return declarations.get(index).cloned();
        }
        let declarations = declare_privately(program, kernel, &key.1).unwrap_or_default();
        let found = declarations.get(index).cloned();
        let mut remembered = lock(&self.remembered);
        if remembered.len() == MOST_REMEMBERED {
            remembered.clear();
        }
        remembered.insert(key, declarations);
        found
    }
}

/// Zero if the driver does not say.
pub fn argument_count(kernel: Handle) -> usize {
    kernel.value::<cl_uint, _>(slot::clGetKernelInfo, CL_KERNEL_NUM_ARGS).unwrap_or(0) as usize
}

fn declare_privately(program: Handle, kernel: Handle, name: &str) -> Option<Vec<Declaration>> {
    let recipe = Recipe::of(program)?;
    let all_of =
        |kernel| (0..argument_count(kernel)).map(|index| Declaration::of(kernel, index)).collect::<Option<_>>();
    let mut declarations: Vec<_> =
        all_of(kernel).or_else(|| recipe.build("", |copy| with_kernel(copy, name, all_of)))?;
    measure_types(&recipe, declarations.iter_mut().filter(|declaration| can_be_measured(declaration)).collect());
    Some(declarations)
}

/// A structure with no name cannot be named again.
fn can_be_measured(declaration: &Declaration) -> bool {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || matches!(character, '_' | ' ');
    declaration.lacks_its_size() && declaration.type_name.chars().all(is_plain)
}

/// A kernel's required work-group size is the one number that a program can tell its host without running.
fn measure_types(recipe: &Recipe, declarations: Vec<&mut Declaration>) {
    if declarations.is_empty() || !recipe.is_self_contained() {
        return;
    }
    let name = |number| format!("ocl_debug_size_{number}");
    let mut appendix = String::new();
    for (number, Declaration { type_name, .. }) in declarations.iter().enumerate() {
        // The source may go on to define a macro of the same name.
        appendix += &format!("#undef {}\n", type_name.rsplit(' ').next().unwrap_or_default());
        let attribute = format!("__attribute__((reqd_work_group_size(sizeof({type_name}), 1, 1)))");
        appendix += &format!("__kernel {attribute} void {}() {{}}\n", name(number));
    }
    recipe.build(&appendix, |copy| {
        let required = |probe: Handle| probe.work_group_value(recipe.device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
        for (number, declaration) in declarations.into_iter().enumerate() {
            let sizes: Option<[usize; 3]> = with_kernel(copy, &name(number), required);
            declaration.size = sizes.map(|[size, ..]| size).filter(|&size| size > 0);
        }
        Some(())
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_built_in_types_have_a_size() {
        let sizes = ["uchar", "float3", "unsigned int", "double16", "real", "int32", "float*"].map(size_of_built_in);
        assert_eq!(sizes, [Some(1), Some(16), Some(4), Some(128), None, None, None]);
    }
}
