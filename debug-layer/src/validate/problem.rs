//! What a check gives: one thing that is wrong.

use crate::stacks::Stack;
use cl_abi::cl_int;
use std::hash::{DefaultHasher, Hash, Hasher};

/// Users' scripts rely on the ids, and docs/debugging.md lists them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Id {
    CallFailed,
    BuildFailed,
    ArgumentNotSet,
    ArgumentSize,
    WorkGroupIndivisible,
    WorkGroupTooLarge,
    WorkGroupNotAsRequired,
    LocalMemory,
    OutOfBounds,
    MixedContexts,
    MixedPlatforms,
    UseAfterRelease,
    ReleaseTooMany,
    WrongHandleType,
    WrongMemoryType,
    HandedBack,
    BadPointer,
    Leak,
}

impl Id {
    pub fn name(self) -> &'static str {
        match self {
            Id::CallFailed => "call-failed",
            Id::BuildFailed => "build-failed",
            Id::ArgumentNotSet => "argument-not-set",
            Id::ArgumentSize => "argument-size",
            Id::WorkGroupIndivisible => "work-group-indivisible",
            Id::WorkGroupTooLarge => "work-group-too-large",
            Id::WorkGroupNotAsRequired => "work-group-not-as-required",
            Id::LocalMemory => "local-memory",
            Id::OutOfBounds => "out-of-bounds",
            Id::MixedContexts => "mixed-contexts",
            Id::MixedPlatforms => "mixed-platforms",
            Id::UseAfterRelease => "use-after-release",
            Id::ReleaseTooMany => "release-too-many",
            Id::WrongHandleType => "wrong-handle-type",
            Id::WrongMemoryType => "image-for-buffer",
            Id::HandedBack => "released-and-handed-back",
            Id::BadPointer => "bad-pointer",
            Id::Leak => "leak",
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    /// The driver may crash on the call.
    BeforeTheCall,
    AfterTheCall,
    /// The call gets this error, and does not reach the driver.
    Refused(cl_int),
}

pub struct Problem {
    pub id: Id,
    pub is_error: bool,
    pub timing: Timing,
    /// Sentences, or the lines of a log.
    pub lines: Vec<String>,
    /// Other places that matter, each with the words that introduce it.
    pub related: Vec<(&'static str, &'static Stack)>,
    /// Tells different problems of one id at one place apart. Those that agree in it are repeats.
    pub variety: u64,
}

impl Problem {
    pub fn error(id: Id, sentence: String) -> Self {
        let timing = Timing::AfterTheCall;
        Problem { id, is_error: true, timing, lines: vec![sentence], related: Vec::new(), variety: 0 }
    }

    pub fn timed(self, timing: Timing) -> Self {
        Problem { timing, ..self }
    }

    pub fn and(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        self.lines.extend(lines);
        self
    }

    pub fn with_place(mut self, introduction: &'static str, stack: Option<&'static Stack>) -> Self {
        self.related.extend(stack.map(|stack| (introduction, stack)));
        self
    }

    pub fn told_apart_by(self, facts: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        (self.variety, facts).hash(&mut hasher);
        Problem { variety: hasher.finish(), ..self }
    }
}

/// The problems of one call.
#[derive(Default)]
pub struct Problems(Vec<Problem>);

impl Problems {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline(always)]
    pub fn refusal(&self) -> Option<cl_int> {
        self.0.iter().find_map(|problem| match problem.timing {
            Timing::Refused(error) => Some(error),
            _ => None,
        })
    }

    #[inline(always)]
    pub fn extend(&mut self, problem: Option<Problem>) {
        if let Some(problem) = problem {
            self.0.push(problem);
        }
    }
}

impl IntoIterator for Problems {
    type Item = Problem;
    type IntoIter = std::vec::IntoIter<Problem>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
