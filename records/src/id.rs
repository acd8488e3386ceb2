//! The ids of findings. Users' scripts rely on them, and docs/findings.md lists them.

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Id { $($variant),* }

        impl Id {
            pub const NAMES: &[&str] = &[$($name),*];

            pub fn name(self) -> &'static str {
                match self { $(Id::$variant => $name),* }
            }
        }
    };
}

ids! {
    CallFailed "call-failed",
    BuildFailed "build-failed",
    BuildWarning "build-warning",
    ArgumentNotSet "argument-not-set",
    ArgumentSize "argument-size",
    ArgumentType "argument-type",
    WritesReadOnly "writes-read-only",
    WorkGroupIndivisible "work-group-indivisible",
    WorkGroupTooLarge "work-group-too-large",
    WorkGroupNotAsRequired "work-group-not-as-required",
    LocalMemory "local-memory",
    OutOfBounds "out-of-bounds",
    MisalignedSubBuffer "misaligned-sub-buffer",
    CopyOverlap "copy-overlap",
    HostAccess "host-access",
    MixedContexts "mixed-contexts",
    MixedPlatforms "mixed-platforms",
    UseAfterRelease "use-after-release",
    ReleaseTooMany "release-too-many",
    WrongHandleType "wrong-handle-type",
    ImageForBuffer "image-for-buffer",
    HandedBack "released-and-handed-back",
    BadPointer "bad-pointer",
    Leak "leak",
    UnorderedAccess "unordered-access",
    UnorderedHostAccess "unordered-host-access",
    HostMemoryChanged "host-memory-changed",
    NeverWaitedFor "never-waited-for",
    UseWhileMapped "use-while-mapped",
    NeverUnmapped "never-unmapped",
    NotMapped "not-mapped",
    ReadMappingWritten "read-mapping-written",
    HostPtrChanged "host-ptr-changed",
    UserEventNeverSet "user-event-never-set",
    NeverFlushed "never-flushed",
    NeverWritten "never-written",
    SvmUseAfterFree "svm-use-after-free",
    SvmOutOfBounds "svm-out-of-bounds",
    Crash "crash",
    Interrupted "interrupted",
    NotChecked "not-checked",
}
