//! The types that a value can have.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TypeTag {
    Null,
    Bool,
    Int,
    Uint,
    Double,
    String,
    Bytes,
    List,
    Map,
    Optional,
    Duration,
    Timestamp,
    Type,
    Quantity,
    Url,
    Ip,
    Cidr,
    Semver,
    Format,
    Selector,
}

/// Each type with its name in signatures and messages, and its name in CEL. In the order of the variants.
const NAMES: [(TypeTag, &str, &str); 20] = [
    (TypeTag::Null, "null", "null_type"),
    (TypeTag::Bool, "bool", "bool"),
    (TypeTag::Int, "int", "int"),
    (TypeTag::Uint, "uint", "uint"),
    (TypeTag::Double, "double", "double"),
    (TypeTag::String, "string", "string"),
    (TypeTag::Bytes, "bytes", "bytes"),
    (TypeTag::List, "list", "list"),
    (TypeTag::Map, "map", "map"),
    (TypeTag::Optional, "optional", "optional_type"),
    (TypeTag::Duration, "duration", "google.protobuf.Duration"),
    (TypeTag::Timestamp, "timestamp", "google.protobuf.Timestamp"),
    (TypeTag::Type, "type", "type"),
    (TypeTag::Quantity, "quantity", "kubernetes.Quantity"),
    (TypeTag::Url, "URL", "kubernetes.URL"),
    (TypeTag::Ip, "IP", "net.IP"),
    (TypeTag::Cidr, "CIDR", "net.CIDR"),
    (TypeTag::Semver, "semver", "kubernetes.Semver"),
    (TypeTag::Format, "Format", "kubernetes.NamedFormat"),
    (TypeTag::Selector, "Selector", "lockstep.Selector"),
];

impl TypeTag {
    pub fn short_name(self) -> &'static str {
        NAMES[self as usize].1
    }

    pub fn cel_name(self) -> &'static str {
        NAMES[self as usize].2
    }

    pub fn with_short_name(name: &str) -> Option<Self> {
        NAMES.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    pub fn with_cel_name(name: &str) -> Option<Self> {
        NAMES.iter().find(|row| row.2 == name).map(|row| row.0)
    }
}
