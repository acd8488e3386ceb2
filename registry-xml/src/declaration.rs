//! Parses the small part of C's declaration syntax that the registry uses.

use crate::{CType, Declaration, Signature};

/// A parameter, such as `const char** strings` or `void (CL_CALLBACK* notify)(void* data)`.
pub fn parameter(text: &str) -> Option<Declaration> {
    let Declaration { name, ty } = match text.split_once('(') {
        Some((returns, rest)) => callback(returns, rest)?,
        None => plain(text)?,
    };
    let ty = match ty {
        CType::Array { of, .. } => {
            let to_const = text.trim_start().starts_with("const ") && matches!(*of, CType::Named(_));
            CType::Pointer { to: of, to_const }
        }
        other => other,
    };
    Some(Declaration { name, ty })
}

/// A type with an optional name and array length.
pub fn plain(text: &str) -> Option<Declaration> {
    if let Some((element, length)) = text.split_once('[') {
        let Declaration { name, ty } = plain(element)?;
        let length = length.trim().strip_suffix(']')?.trim().to_owned();
        return Some(Declaration { name, ty: CType::Array { of: Box::new(ty), length } });
    }
    let spaced = text.replace('*', " * ");
    let mut tokens = spaced.split_whitespace().peekable();
    let mut is_const = tokens.next_if_eq(&"const").is_some();
    let prefix = tokens.next_if(|token| ["unsigned", "struct"].contains(token));
    let base = tokens.next_if(|token| is_identifier(token))?;
    let mut ty = CType::Named(prefix.map_or(base.to_owned(), |prefix| format!("{prefix} {base}")));
    while tokens.next_if_eq(&"*").is_some() {
        ty = CType::Pointer { to: Box::new(ty), to_const: is_const };
        is_const = tokens.next_if_eq(&"const").is_some();
    }
    let name = tokens.next_if(|token| is_identifier(token)).unwrap_or_default().to_owned();
    tokens.next().is_none().then_some(Declaration { name, ty })
}

fn callback(returns: &str, rest: &str) -> Option<Declaration> {
    let (pointer, list) = rest.split_once(')')?;
    let name = pointer.split_once('*')?.1.trim().to_owned();
    let list = list.trim().strip_prefix('(')?.strip_suffix(')')?;
    let parameters = list.split(',').filter(|text| text.trim() != "void").map(parameter).collect::<Option<_>>()?;
    Some(Declaration { name, ty: CType::Callback(Box::new(Signature { returns: plain(returns)?.ty, parameters })) })
}

fn is_identifier(token: &str) -> bool {
    token.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
