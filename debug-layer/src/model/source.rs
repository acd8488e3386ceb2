//! What the text of a source shows of its kernels' parameters, with no compiler.
//!
//! It knows no macros, so it speaks only of what is written plainly. That saves a private build in most cases, and no
//! driver tells whether a kernel stores through a pointer.

use super::Class;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Usage {
    Unknown,
    /// Its name is not in the body.
    Unmentioned,
    /// The body only takes elements of it.
    Reads,
    Writes,
    /// Its store lies within an `#if`, on the line that starts at this offset.
    WritesIfCompiled {
        line_start: usize,
    },
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub class: Option<Class>,
    pub is_const: bool,
    pub usage: Usage,
    /// The same up to the body's first branch, so what every launch does.
    pub sure_usage: Usage,
    /// The first statement that has it takes its old content.
    pub is_read_first: bool,
    pub is_store_compiled: OnceLock<bool>,
}

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    line_start: usize,
    /// Counts the conditional directives before it.
    section: u32,
    /// How many `#if`s it lies within.
    depth: u32,
}

const ASSIGNMENTS: [&str; 13] = ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--"];
const COMPARISONS: [&str; 6] = ["==", "!=", "<=", ">=", "&&", "->"];

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The length of a line, with those that backslashes join to it, and without its end.
fn line_length(text: &[u8]) -> usize {
    let is_joined = |end: usize| text.get(..end).is_some_and(|line| line.ends_with(b"\\") || line.ends_with(b"\\\r"));
    text.iter().enumerate().position(|(end, &byte)| byte == b'\n' && !is_joined(end)).unwrap_or(text.len())
}

fn literal_length(text: &[u8], quote: u8) -> usize {
    let mut length = 1;
    while let Some(&byte) = text.get(length).filter(|&&byte| byte != quote && byte != b'\n') {
        length += if byte == b'\\' { 2 } else { 1 };
    }
    length + 1
}

/// The words of all definitions of macros.
type MacroWords<'a> = BTreeSet<&'a [u8]>;

/// Leaves out comments, literals and directives.
fn tokens(source: &[u8]) -> (Vec<Token<'_>>, MacroWords<'_>) {
    let (mut tokens, mut macros, mut at) = (Vec::new(), MacroWords::new(), 0);
    let mut place = Token { text: "", line_start: 0, section: 0, depth: 0 };
    while let Some(rest @ [first, ..]) = source.get(at..) {
        at += match rest {
            [b'\n', ..] => {
                place.line_start = at + 1;
                1
            }
            [b'/', b'/', ..] => line_length(rest),
            [b'/', b'*', after @ ..] => 4 + after.windows(2).position(|end| end == b"*/").unwrap_or(after.len()),
            [b'"' | b'\'', ..] => literal_length(rest, *first),
            [b'#', after @ ..] => {
                match after.trim_ascii_start() {
                    [b'i', b'f', ..] => (place.section, place.depth) = (place.section + 1, place.depth + 1),
                    line @ [b'd', ..] => {
                        macros.extend(line.get(..line_length(line)).unwrap_or_default().split(|&byte| !is_word(byte)));
                    }
                    [b'e', b'l', ..] => place.section += 1,
                    [b'e', b'n', ..] => {
                        (place.section, place.depth) = (place.section + 1, place.depth.saturating_sub(1))
                    }
                    _ => {}
                }
                line_length(rest)
            }
            _ if !first.is_ascii_graphic() => 1,
            _ => {
                let word = rest.iter().take_while(|&&byte| is_word(byte)).count();
                let operators =
                    ASSIGNMENTS.iter().chain(&COMPARISONS).filter(|it| word == 0 && rest.starts_with(it.as_bytes()));
                let length = operators.map(|operator| operator.len()).max().unwrap_or(word.max(1));
                let text = rest.get(..length).and_then(|text| std::str::from_utf8(text).ok());
                tokens.push(Token { text: text.unwrap_or_default(), ..place });
                length
            }
        };
    }
    (tokens, macros)
}

/// Splits what follows an opening bracket into what it holds and what follows the closing one.
fn bracketed<'a, 'b>(tokens: &'a [Token<'b>], open: &str, close: &str) -> Option<(&'a [Token<'b>], &'a [Token<'b>])> {
    let (first, rest) = tokens.split_first()?;
    let mut depth = if first.text == open { 1 } else { return None };
    let end = rest.iter().position(|token| {
        depth += i32::from(token.text == open) - i32::from(token.text == close);
        depth == 0
    })?;
    Some((rest.get(..end)?, rest.get(end + 1..)?))
}

/// The parameters of each function that returns nothing, and is defined once.
pub fn kernels(source: &[u8]) -> BTreeMap<String, Vec<Parameter>> {
    let ((tokens, macros), mut found) = (tokens(source), BTreeMap::new());
    let mut rest = tokens.as_slice();
    while let [first, after @ ..] = rest {
        rest = after;
        let ("void", [name, list @ ..]) = (first.text, after) else { continue };
        let Some((list, after)) = bracketed(list, "(", ")") else { continue };
        let Some((body, _)) = bracketed(after, "{", "}") else { continue };
        let is_plain = list.iter().all(|token| token.section == name.section && token.text != "(");
        let parameters = list
            .split(|token| token.text == ",")
            .map(|tokens| parameter(tokens, &Body { tokens: body, depth: name.depth, macros: &macros }));
        let parameters = parameters.collect::<Option<_>>().filter(|_| is_plain && !found.contains_key(name.text));
        found.insert(name.text, parameters);
    }
    found.into_iter().filter_map(|(name, parameters)| Some((name.to_owned(), parameters?))).collect()
}

struct Body<'a> {
    tokens: &'a [Token<'a>],
    /// That of the function itself.
    depth: u32,
    macros: &'a MacroWords<'a>,
}

fn parameter(tokens: &[Token], body: &Body) -> Option<Parameter> {
    let (name, ty) = tokens.split_last().filter(|(name, ty)| name.text.bytes().all(is_word) && !ty.is_empty())?;
    let is_pointer = ty.iter().filter(|token| token.text == "*").count() == 1;
    let has =
        |word| ty.iter().take_while(|token| token.text != "*").any(|token| token.text.trim_start_matches("__") == word);
    let images = ["image1d_t", "image1d_array_t", "image1d_buffer_t", "image2d_t", "image2d_array_t", "image3d_t"];
    let class = match is_pointer {
        true if has("local") => Some(Class::Local),
        true if has("global") || has("constant") => Some(Class::Buffer),
        false if images.into_iter().any(has) => Some(Class::Image),
        _ => None,
    };
    let is_const = match class {
        Some(Class::Image) => has("read_only") || ty.len() == 1,
        _ => is_pointer && (has("const") || has("constant")),
    };
    let usage_in = |tokens| usage(name.text, &Body { tokens, ..*body }, is_pointer, true);
    let usage = usage_in(body.tokens);
    Some(Parameter {
        name: name.text.into(),
        class,
        is_const,
        usage,
        sure_usage: usage_in(before_first_branch(body.tokens)),
        is_read_first: usage == Usage::Reads
            || (is_pointer
                && usage == Usage::Writes
                && is_read_first(name.text, body)
                && !body.macros.contains(name.text.as_bytes())),
        is_store_compiled: OnceLock::new(),
    })
}

fn before_first_branch<'a>(body: &'a [Token<'a>]) -> &'a [Token<'a>] {
    let branches = |token: &Token| {
        matches!(token.text, "if" | "switch" | "for" | "while" | "?" | "&&" | "|" | "return" | "goto")
            || body.first().is_some_and(|first| first.section != token.section)
    };
    let straight = body.split(branches).next().unwrap_or_default();
    straight.get(..straight.iter().rposition(|token| token.text == ";").map_or(0, |end| end + 1)).unwrap_or_default()
}

fn is_read_first(name: &str, body: &Body) -> bool {
    let mut statements = body.tokens.split(|token| token.text == ";");
    let first = statements.find(|statement| statement.iter().any(|token| token.text == name)).unwrap_or_default();
    first.iter().enumerate().filter(|(_, token)| token.text == name && token.depth == body.depth).any(|(at, _)| {
        let (before, after) = (first.get(..at).unwrap_or_default(), first.get(at + 1..).unwrap_or_default());
        matches!(mention(before, after, body.macros, true), ArgumentUse::Load | ArgumentUse::Update)
    })
}

impl Usage {
    /// Of a pointer that is used in both ways.
    fn and(self, other: Usage) -> Usage {
        match (self, other) {
            (Usage::Writes, _) | (_, Usage::Writes) => Usage::Writes,
            (stores @ Usage::WritesIfCompiled { .. }, _) | (_, stores @ Usage::WritesIfCompiled { .. }) => stores,
            (Usage::Unknown, _) | (_, Usage::Unknown) => Usage::Unknown,
            (Usage::Unmentioned, Usage::Unmentioned) => Usage::Unmentioned,
            _ => Usage::Reads,
        }
    }
}

fn usage(name: &str, body: &Body, is_pointer: bool, may_have_an_alias: bool) -> Usage {
    let mut all = if body.macros.contains(name.as_bytes()) { Usage::Unknown } else { Usage::Unmentioned };
    for (at, token) in body.tokens.iter().enumerate().filter(|(_, token)| token.text == name) {
        let (before, after) =
            (body.tokens.get(..at).unwrap_or_default(), body.tokens.get(at + 1..).unwrap_or_default());
        all = all.and(match mention(before, after, body.macros, is_pointer) {
            ArgumentUse::Member => Usage::Unmentioned,
            ArgumentUse::Declaration => return Usage::Unknown,
            ArgumentUse::Load => Usage::Reads,
            ArgumentUse::Store | ArgumentUse::Update if token.depth == body.depth => Usage::Writes,
            ArgumentUse::Store | ArgumentUse::Update => Usage::WritesIfCompiled { line_start: token.line_start },
            ArgumentUse::Other => match alias(before, after).filter(|_| is_pointer && may_have_an_alias) {
                Some((alias, tokens)) => usage(alias, &Body { tokens, ..*body }, true, false),
                None => Usage::Unknown,
            },
        });
    }
    all
}

/// For a mention in `T *alias = (T *)name + offset;`, the alias and the rest of its block.
fn alias<'a>(before: &[Token<'a>], after: &'a [Token<'a>]) -> Option<(&'a str, &'a [Token<'a>])> {
    let statement = before.rsplit(|token| matches!(token.text, ";" | "{" | "}")).next()?;
    let (declared, start) = statement.split_at(statement.iter().position(|token| token.text == "=")?);
    let (end, rest) = after.split_at(after.iter().position(|token| token.text == ";")?);
    let [_, .., star, alias] = declared else { return None };
    let calls =
        start.windows(2).any(|pair| matches!(pair, [word, open] if open.text == "(" && word.text.bytes().all(is_word)));
    let is_plain = |token: &Token| !matches!(token.text, "?" | "," | "=");
    let mut depth = 0;
    let is_in_block = |token: &&Token| {
        depth += i32::from(token.text == "{") - i32::from(token.text == "}");
        depth >= 0
    };
    let block = rest.get(..rest.iter().take_while(is_in_block).count())?;
    (star.text == "*" && !calls && start.iter().skip(1).chain(end).all(is_plain)).then_some((alias.text, block))
}

enum ArgumentUse {
    Load,
    Store,
    /// A load and a store in one, as in `+=`.
    Update,
    /// Of a structure, and so not the parameter.
    Member,
    /// The name is given another meaning or another value.
    Declaration,
    Other,
}

/// The word before the innermost bracket that is still open, and how many commas have come since.
fn enclosing_call<'a>(before: &[Token<'a>]) -> Option<(&'a str, usize)> {
    let (mut depth, mut commas) = (0, 0);
    let mut backwards =
        before.iter().rev().map(|token| token.text).take_while(|text| !matches!(*text, ";" | "{" | "}"));
    loop {
        match (backwards.next()?, depth) {
            ("(", 0) => return Some((backwards.next()?, commas)),
            ("[", 0) => return None,
            (",", 0) => commas += 1,
            ("(" | "[", _) => depth -= 1,
            (")" | "]", _) => depth += 1,
            _ => {}
        }
    }
}

/// What a function of OpenCL C does with the pointer or the image in one of its arguments.
fn built_in(function: &str, argument: usize) -> Option<ArgumentUse> {
    let uses = [
        ("atomic_load", 0, ArgumentUse::Load),
        ("atomic_store", 0, ArgumentUse::Store),
        ("atomic_init", 0, ArgumentUse::Store),
        ("atomic_xchg", 0, ArgumentUse::Store),
        ("atomic_", 0, ArgumentUse::Update),
        ("atom_", 0, ArgumentUse::Update),
        ("read_image", 0, ArgumentUse::Load),
        ("write_image", 0, ArgumentUse::Store),
        ("vload", 1, ArgumentUse::Load),
        ("vstore", 2, ArgumentUse::Store),
    ];
    uses.into_iter().find(|(start, place, _)| function.starts_with(start) && *place == argument).map(|(.., it)| it)
}

fn mention(before: &[Token], mut after: &[Token], macros: &MacroWords, is_pointer: bool) -> ArgumentUse {
    let back = |steps: usize| before.len().checked_sub(steps).and_then(|at| before.get(at)).map_or(";", |it| it.text);
    let starts_a_statement = |text| matches!(text, ";" | "{" | "}" | "else");
    let is_a_name = |text: &str| text.bytes().all(is_word) && !matches!(text, "else" | "return" | "do");
    let call = enclosing_call(before);
    let next = after.first().map_or("", |token| token.text);
    if matches!(back(1), "." | "->") {
        return ArgumentUse::Member;
    } else if is_a_name(back(1)) || (next == "=" && (back(1) != "*" || is_a_name(back(2)))) {
        return ArgumentUse::Declaration;
    }
    let is_the_pointer =
        if next == "[" { back(1) == "&" && back(2) == "(" } else { matches!(back(1), "(" | ",") && next != "->" };
    if let Some(mention) = call.filter(|_| is_the_pointer).and_then(|(function, argument)| built_in(function, argument))
    {
        return mention;
    }
    let mut prefix = back(1);
    if next != "[" && next != "->" {
        if prefix != "*" || !(starts_a_statement(back(2)) || back(2) == "=") || matches!(next, "++" | "--") {
            return ArgumentUse::Other;
        }
        prefix = back(2);
    }
    let mut ends_in_a_member = false;
    loop {
        (after, ends_in_a_member) = match (bracketed(after, "[", "]"), after) {
            (Some((_, rest)), _) => (rest, false),
            (None, [dot, _, rest @ ..]) if matches!(dot.text, "." | "->") => (rest, true),
            _ => break,
        };
    }
    let next = after.first().map_or("", |token| token.text);
    match prefix {
        _ if !is_pointer => ArgumentUse::Other,
        "++" | "--" => ArgumentUse::Update,
        // `*a[i] = 0` stores through an element.
        "*" if ASSIGNMENTS.contains(&next) => ArgumentUse::Other,
        _ if next == "=" => ArgumentUse::Store,
        _ if ASSIGNMENTS.contains(&next) => ArgumentUse::Update,
        "&" => ArgumentUse::Other,
        // The member may be an array, which is passed on as a pointer.
        "(" | "," | "=" | ")" if ends_in_a_member && matches!(next, "," | ")" | ";" | "+") => ArgumentUse::Other,
        // A macro may store into its argument. One from a header is known only by its capitals.
        "(" | ","
            if call
                .is_some_and(|(name, _)| macros.contains(name.as_bytes()) || name.starts_with(char::is_uppercase)) =>
        {
            ArgumentUse::Other
        }
        _ => ArgumentUse::Load,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_are_read_past_comments_and_line_ends() {
        let source = "// void k(int x) {}\r\n#define D \\\r\n void k(int y) {}\r\n\
            __kernel void k(global const int *a, /* ) */ global int *const b, __constant float *restrict c,\r\n\
            local int *d, image2d_t e, write_only image2d_t f, image_info_t g) { printf(\"}\"); }";
        let parameters = &kernels(source.as_bytes())["k"];
        let column = |field: fn(&Parameter) -> String| parameters.iter().map(field).collect::<Vec<_>>().join(" ");
        assert_eq!(column(|it| it.name.clone()), "a b c d e f g");
        assert_eq!(column(|it| it.is_const.to_string()), "true false true false true false false");
        assert_eq!([3, 4, 6].map(|index| parameters[index].class), [Some(Class::Local), Some(Class::Image), None]);
    }

    #[test]
    fn nothing_is_said_of_what_the_preprocessor_decides() {
        for source in [
            "#if A\nvoid k(global const int *a) {}\n#else\nvoid k(global int *a) {}\n#endif",
            "void k(global\n#if A\nconst\n#endif\nint *a) {}",
            "void k(ARGUMENTS(int)) {}",
            "void k(global int *a) { /* never closed",
        ] {
            assert!(kernels(source.as_bytes()).is_empty(), "{source}");
        }
    }

    #[test]
    fn only_what_comes_before_a_branch_is_sure() {
        let of = |body| kernels(format!("void k(global T *a) {{{body}}}").as_bytes())["k"][0].clone();
        let optional = of("o[i] = a[i]; if (store) a[i] = 0;");
        assert_eq!((optional.usage, optional.sure_usage), (Usage::Writes, Usage::Reads));
        let bodies = ["a[i] += 1;", "if (i < n) a[i] = a[i] * 2;", "a[i] = 0; a[i]++;", "f(a); a[i]++;"];
        assert_eq!(bodies.map(|body| of(body).is_read_first), [true, true, false, false]);
    }

    #[test]
    fn a_store_is_told_from_a_load() {
        let usage = |body| kernels(format!("void k(global T *a) {{{body}}}").as_bytes())["k"][0].usage;
        let stores = [
            "a[b[i]].x += 1;",
            "*a = 1;",
            "if (i) ++a[i];",
            "a->x = a[0];",
            "atomic_inc(&a[i]);",
            "atomic_add(a + i, 1);",
            "vstore4(f(v, w), i, a);",
            "T *p = a + i; *p = 1;",
        ];
        let loads = [
            "b[a[i]] = a[i] == 1;",
            "x = *a;",
            "s.a = a[0] <= 2;",
            "atomic_add(b, a[i]);",
            "x = y * a[i];",
            "vstore2(vload2(0, a), 0, b);",
            "{ T *p = (T *)((char *) a + o); x = p[0]; } p[0] = 1;",
        ];
        let unknown = [
            "f(a);",
            "p = &a[1];",
            "{ int a[2]; a[0] = 1; }",
            "a = b; a[0] = 1;",
            "put(a[i].v);",
            "SWAP(a[0], b);",
            "\n#define put(i) a[i] = 0\nput(a[1]);",
            "int *a = b;",
            "T *p = f(a); x = *p;",
        ];
        for (bodies, expected) in [(&stores[..], Usage::Writes), (&loads, Usage::Reads), (&unknown, Usage::Unknown)] {
            bodies.iter().for_each(|body| assert_eq!(usage(*body), expected, "{body}"));
        }
        assert_eq!(usage("\n#if B\na[0] = 1;\n#endif\n"), Usage::WritesIfCompiled { line_start: 28 });
        assert_eq!(usage("b[0] = 1;"), Usage::Unmentioned);
    }
}
