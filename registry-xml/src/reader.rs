//! Walks the XML and checks that its references hold.

use crate::{declaration, model::*};
use anyhow::{Error, Result, anyhow};
use roxmltree::{Document, Node};

pub fn parse(xml: &str) -> Result<Registry> {
    let document = Document::parse(xml).map_err(|error| anyhow!("not well-formed XML: {error}"))?;
    let root = document.root_element();
    if !root.has_tag_name("registry") {
        return Err(fault(root, format!("the root is <{}>, not <registry>", root.tag_name().name())));
    }
    let nested = |outer, inner| children(root, outer).flat_map(move |block| children(block, inner));
    let registry = Registry {
        types: nested("types", "type").map(type_definition).collect::<Result<_>>()?,
        enums: nested("enums", "enum").map(enumerant).collect::<Result<_>>()?,
        commands: nested("commands", "command").map(command).collect::<Result<_>>()?,
        features: children(root, "feature").map(feature).collect::<Result<_>>()?,
        extensions: nested("extensions", "extension").map(extension).collect::<Result<_>>()?,
    };
    for reference in root.descendants().filter(|node| node.has_tag_name("require")).flat_map(|node| node.children()) {
        let name = reference.attribute("name").unwrap_or_default();
        let is_defined = match reference.tag_name().name() {
            "command" => registry.command(name).is_some(),
            "enum" => registry.enumerant(name).is_some(),
            _ => true,
        };
        if !is_defined {
            return Err(fault(reference, format!("{name} is required but never defined")));
        }
    }
    Ok(registry)
}

fn type_definition(node: Node) -> Result<TypeDefinition> {
    let name = match children(node, "name").next() {
        Some(name) => text(name),
        None => attribute(node, "name")?,
    };
    let source = text(node);
    let kind = match (node.attribute("category"), source.trim().strip_prefix("typedef ")) {
        (Some("basetype"), _) => TypeKind::Basic,
        (Some("struct"), _) => TypeKind::Struct(children(node, "member").map(member).collect::<Result<_>>()?),
        (Some("define"), Some(definition)) => {
            typedef(definition).ok_or_else(|| fault(node, format!("cannot read the definition of {name}")))?
        }
        (Some("define"), None) => TypeKind::Macro(source),
        _ => TypeKind::Foreign,
    };
    Ok(TypeDefinition { name, kind })
}

fn typedef(definition: &str) -> Option<TypeKind> {
    let declarator = definition.split("__attribute__").next()?.trim_end_matches(';');
    let ty = declaration::plain(declarator)?.ty;
    let structure = |ty: &CType| match ty {
        CType::Named(name) => name.strip_prefix("struct ").map(str::to_owned),
        _ => None,
    };
    Some(match &ty {
        CType::Pointer { to, .. } => structure(to).map_or(TypeKind::Alias(ty), TypeKind::Handle),
        _ => structure(&ty).map_or(TypeKind::Alias(ty), |_| TypeKind::Incomplete),
    })
}

fn member(node: Node) -> Result<Declaration> {
    let source = text(node);
    let first = source.split_once('{').and_then(|(_, union)| union.split(';').next()).unwrap_or(&source);
    declaration::plain(first).ok_or_else(|| fault(node, format!("cannot read the member `{}`", source.trim())))
}

fn enumerant(node: Node) -> Result<Enum> {
    let name = attribute(node, "name")?;
    let value = match (node.attribute("value"), node.attribute("bitpos").map(str::parse)) {
        (Some(value), None) => value
            .strip_prefix("0x")
            .map_or_else(|| value.parse(), |digits| i128::from_str_radix(digits, 16))
            .map_or_else(|_| EnumValue::Expression(value.to_owned()), EnumValue::Integer),
        (None, Some(Ok(bit @ 0..64))) => EnumValue::Bit(bit),
        _ => return Err(fault(node, format!("{name} needs either a value or a bitpos below 64"))),
    };
    let group = node.parent().and_then(|block| block.attribute("name")).unwrap_or_default().trim().to_owned();
    Ok(Enum { name, group, value })
}

fn command(node: Node) -> Result<Command> {
    let Declaration { name, ty: returns } = children(node, "proto")
        .next()
        .and_then(|prototype| declaration::plain(&text(prototype)))
        .filter(|prototype| !prototype.name.is_empty())
        .ok_or_else(|| fault(node, "a command needs a <proto> with a type and a name".into()))?;
    let parameter = |node| {
        declaration::parameter(&text(node))
            .filter(|parameter| !parameter.name.is_empty())
            .ok_or_else(|| fault(node, format!("{name}: cannot read the parameter `{}`", text(node).trim())))
    };
    let parameters = children(node, "param").map(parameter).collect::<Result<_>>()?;
    Ok(Command { name, signature: Signature { returns, parameters } })
}

fn feature(node: Node) -> Result<Feature> {
    let version = attribute(node, "number")?.parse().map_err(|problem| fault(node, problem))?;
    Ok(Feature { version, requires: requires(node)? })
}

fn extension(node: Node) -> Result<Extension> {
    Ok(Extension {
        name: attribute(node, "name")?,
        revision: node.attribute("revision").unwrap_or("0.0.0").to_owned(),
        experimental: node.attribute("experimental") == Some("true"),
        requires: requires(node)?,
    })
}

fn requires(parent: Node) -> Result<Vec<Require>> {
    let require = |node: Node| {
        let names = |tag| children(node, tag).map(|child| attribute(child, "name")).collect::<Result<_>>();
        let needs = node
            .attribute("depends")
            .or(node.attribute("condition"))
            .and_then(|condition| condition.split_once("CL_VERSION_"))
            .and_then(|(_, number)| number.trim_end_matches(')').replace('_', ".").parse().ok());
        let comment = node.attribute("comment").unwrap_or_default().to_owned();
        Ok(Require { comment, needs, types: names("type")?, enums: names("enum")?, commands: names("command")? })
    };
    children(parent, "require").map(require).collect()
}

fn children<'a, 'x>(node: Node<'a, 'x>, tag: &'static str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.children().filter(move |child| child.has_tag_name(tag))
}

fn text(node: Node) -> String {
    node.descendants().filter(Node::is_text).filter_map(|node| node.text()).collect()
}

fn attribute(node: Node, name: &str) -> Result<String> {
    let missing = || fault(node, format!("<{}> has no `{name}`", node.tag_name().name()));
    node.attribute(name).map(str::to_owned).ok_or_else(missing)
}

fn fault(node: Node, problem: String) -> Error {
    anyhow!("line {}: {problem}", node.document().text_pos_at(node.range().start).row)
}
