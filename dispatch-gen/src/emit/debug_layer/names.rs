//! Which names belong to which values.

use registry_xml::{CType, Enum, EnumValue, Registry};
use std::collections::{BTreeMap, BTreeSet};

/// From here up, Khronos gives each value one meaning in the whole API.
const FIRST_UNIQUE_VALUE: i128 = 0x900;

pub type Table<'a> = BTreeMap<u64, &'a str>;

pub fn errors(registry: &Registry) -> Table<'_> {
    table(registry, |enumerant| enumerant.group.starts_with("ErrorCodes"))
}

/// The enumerants whose value alone gives their name.
pub fn unique(registry: &Registry) -> Table<'_> {
    table(registry, is_unique)
}

pub fn is_unique(enumerant: &Enum) -> bool {
    let is_in_a_range =
        enumerant.group.starts_with("enums.") || ["cl_platform_info", "cl_device_info"].contains(&&*enumerant.group);
    is_in_a_range && matches!(enumerant.value, EnumValue::Integer(FIRST_UNIQUE_VALUE..))
}

/// The other enumerants of a type: those of its own block, and those that a comment files under it.
pub fn of_type<'a>(registry: &'a Registry, type_name: &str) -> Table<'a> {
    let of_features = registry.features.iter().flat_map(|feature| &feature.requires);
    let blocks = of_features.chain(registry.extensions.iter().flat_map(|extension| &extension.requires));
    let filed: BTreeSet<_> = blocks
        .filter(|block| block.comment.split(' ').any(|word| word == type_name))
        .flat_map(|block| &block.enums)
        .collect();
    table(registry, |enumerant| {
        !is_unique(enumerant) && (enumerant.group == type_name || filed.contains(&enumerant.name))
    })
}

/// The core function that answers each core query.
pub fn query_functions(registry: &Registry) -> Table<'_> {
    let mut table = Table::new();
    for command in registry.commands.iter().filter(|command| registry.core_version(&command.name).is_some()) {
        let query = command.signature.parameters.iter().find(|parameter| parameter.name == "param_name");
        let Some(CType::Named(type_name)) = query.map(|query| &query.ty) else { continue };
        let blocks = registry.features.iter().flat_map(|feature| &feature.requires);
        for name in blocks.filter(|block| block.comment == *type_name).flat_map(|block| &block.enums) {
            table.extend(registry.enumerant(name).and_then(value).map(|value| (value, command.name.as_str())));
        }
    }
    table
}

/// Of several names for one value, a core name beats an extension's, and then the first counts.
fn table(registry: &Registry, is_wanted: impl Fn(&Enum) -> bool) -> Table<'_> {
    let core: BTreeSet<_> =
        registry.features.iter().flat_map(|feature| &feature.requires).flat_map(|block| &block.enums).collect();
    let mut wanted: Vec<_> = registry.enums.iter().filter(|enumerant| is_wanted(enumerant)).collect();
    wanted.sort_by_key(|enumerant| !core.contains(&enumerant.name));
    let mut table = Table::new();
    for enumerant in wanted {
        if let Some(value) = value(enumerant) {
            table.entry(value).or_insert(&enumerant.name);
        }
    }
    table
}

/// A negative value is given as its 32 bits.
pub fn value(enumerant: &Enum) -> Option<u64> {
    match enumerant.value {
        EnumValue::Integer(negative @ ..0) => Some((negative as u32).into()),
        EnumValue::Integer(number) => Some(number as u64),
        EnumValue::Bit(bit) => Some(1 << bit),
        EnumValue::Expression(_) => None,
    }
}
