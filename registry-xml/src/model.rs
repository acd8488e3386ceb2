//! What the registry says, with no policy of ours in it.

use std::{fmt, str::FromStr};

#[derive(Debug)]
pub struct Registry {
    pub types: Vec<TypeDefinition>,
    pub enums: Vec<Enum>,
    pub commands: Vec<Command>,
    pub features: Vec<Feature>,
    pub extensions: Vec<Extension>,
}

impl Registry {
    pub fn command(&self, name: &str) -> Option<&Command> {
        self.commands.iter().find(|command| command.name == name)
    }

    pub fn type_definition(&self, name: &str) -> Option<&TypeDefinition> {
        self.types.iter().find(|definition| definition.name == name)
    }

    pub fn enumerant(&self, name: &str) -> Option<&Enum> {
        self.enums.iter().find(|enumerant| enumerant.name == name)
    }

    pub fn extension(&self, name: &str) -> Option<&Extension> {
        self.extensions.iter().find(|extension| extension.name == name)
    }

    /// The OpenCL version that made a command core.
    pub fn core_version(&self, command: &str) -> Option<Version> {
        let has_command = |feature: &&Feature| feature.requires.iter().flat_map(|r| &r.commands).any(|c| c == command);
        self.features.iter().filter(has_command).map(|feature| feature.version).min()
    }
}

/// A C type. Array parameters have decayed to pointers.
#[derive(Clone, Debug, PartialEq)]
pub enum CType {
    Named(String),
    Pointer { to: Box<CType>, to_const: bool },
    Array { of: Box<CType>, length: String },
    Callback(Box<Signature>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub returns: CType,
    pub parameters: Vec<Declaration>,
}

/// A parameter or a member. A callback's parameters may have an empty name.
#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    pub name: String,
    pub ty: CType,
}

#[derive(Debug)]
pub struct Command {
    pub name: String,
    pub signature: Signature,
}

#[derive(Debug)]
pub struct TypeDefinition {
    pub name: String,
    pub kind: TypeKind,
}

#[derive(Debug, PartialEq)]
pub enum TypeKind {
    /// One of C's own, such as `size_t`.
    Basic,
    /// Defined by another API's header.
    Foreign,
    /// A preprocessor definition, as written.
    Macro(String),
    Alias(CType),
    /// A pointer to the named incomplete structure.
    Handle(String),
    /// A structure that the registry names but does not lay out.
    Incomplete,
    /// An anonymous union appears as its first member.
    Struct(Vec<Declaration>),
}

#[derive(Debug)]
pub struct Enum {
    pub name: String,
    /// The name of the `<enums>` block.
    pub group: String,
    pub value: EnumValue,
}

#[derive(Debug, PartialEq)]
pub enum EnumValue {
    Integer(i128),
    Bit(u8),
    /// Any other C expression, as written.
    Expression(String),
}

#[derive(Debug)]
pub struct Feature {
    pub version: Version,
    pub requires: Vec<Require>,
}

#[derive(Debug)]
pub struct Extension {
    pub name: String,
    pub revision: String,
    pub experimental: bool,
    pub requires: Vec<Require>,
}

#[derive(Debug)]
pub struct Require {
    /// For enums, this usually names their type.
    pub comment: String,
    /// The OpenCL version that this block needs beside its extension.
    pub needs: Option<Version>,
    pub types: Vec<String>,
    pub enums: Vec<String>,
    pub commands: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u16,
    pub minor: u16,
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.split_once('.')
            .and_then(|(major, minor)| Some(Version { major: major.parse().ok()?, minor: minor.parse().ok()? }))
            .ok_or_else(|| format!("`{text}` is not a version such as 1.2"))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}
