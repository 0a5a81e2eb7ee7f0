//! MessagePack values, as properties, states and the documents of the contract hold them.

use std::collections::BTreeMap;

pub use rmpv::Value;

use crate::{Error, Exact, Result};

pub(crate) fn encode(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, value).expect("writing to memory cannot fail");
    bytes
}

/// A MessagePack map with text keys, in the order they were set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Map(Vec<(Value, Value)>);

impl Map {
    /// An empty map.
    pub fn new() -> Self {
        Self::default()
    }

    /// The map with one more entry.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.set(key, value);
        self
    }

    /// Adds or replaces an entry.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        *self.entry(key) = value.into();
    }

    /// The map as MessagePack, for a snapshot or a partial state. [`FromValue::decode`] reads it.
    pub fn encode(self) -> Vec<u8> {
        encode(&self.into())
    }

    pub(crate) fn maybe(self, key: &str, value: Option<impl Into<Value>>) -> Self {
        match value {
            Some(value) => self.with(key, value),
            None => self,
        }
    }

    pub(crate) fn get(&self, key: &str) -> &Value {
        self.0.iter().find(|(known, _)| known.as_str() == Some(key)).map_or(&Value::Nil, |(_, value)| value)
    }

    /// Adds to the list under `key`.
    pub(crate) fn push(&mut self, key: &str, item: impl Into<Value>) {
        match self.entry(key) {
            Value::Array(items) => items.push(item.into()),
            other => *other = Value::Array(vec![item.into()]),
        }
    }

    fn entry(&mut self, key: &str) -> &mut Value {
        let index = self.0.iter().position(|(known, _)| known.as_str() == Some(key)).unwrap_or_else(|| {
            self.0.push((key.into(), Value::Nil));
            self.0.len() - 1
        });
        &mut self.0[index].1
    }
}

impl From<Map> for Value {
    fn from(map: Map) -> Self {
        Value::Map(map.0)
    }
}

/// A Rust type that a property, or any other MessagePack value, can be read as.
pub trait FromValue: Sized {
    /// `None` when the value is of another type or out of range.
    fn from_value(value: &Value) -> Option<Self>;

    /// Reads the entry `key` of a map. Read it as an `Option` if it may be absent.
    fn from_entry(map: &Value, key: &str) -> Result<Self> {
        Self::from_value(&map[key]).ok_or_else(|| Error::bad_document(format_args!("\"{key}\" is missing or mistyped")))
    }

    /// Reads one MessagePack value.
    fn decode(mut bytes: &[u8]) -> Result<Self> {
        let value = rmpv::decode::read_value(&mut bytes).map_err(Error::bad_document)?;
        Self::from_value(&value).ok_or_else(|| Error::bad_document("it holds another type"))
    }
}

macro_rules! from_value {
    ($($rust:ty: $value:ident => $read:expr;)+) => {$(
        impl FromValue for $rust {
            fn from_value($value: &Value) -> Option<Self> {
                $read
            }
        }
    )+};
}

from_value! {
    Value: value => Some(value.clone());
    bool: value => value.as_bool();
    String: value => value.as_str().map(String::from);
    char: value => value.as_str()?.parse().ok();
    u64: value => value.as_u64().or_else(|| i64::from_value(value)?.try_into().ok());
    // JavaScript encoders write whole numbers above 32 bits as floats.
    i64: value => value.as_i64().or_else(|| value.as_f64().filter(|float| is_safe_integer(*float)).map(|float| float as i64));
    i32: value => i64::from_value(value)?.try_into().ok();
    u32: value => i64::from_value(value)?.try_into().ok();
    usize: value => i64::from_value(value)?.try_into().ok();
    f64: value => value.as_f64().or_else(|| value.as_str()?.parse().ok());
    Exact: value => i64::from_value(value).map(Exact::from).or_else(|| value.as_str()?.parse().ok());
    PickedFile: value => Some(Self { name: String::from_value(&value["name"])?, bytes: value["bytes"].as_slice()?.into() });
}

fn is_safe_integer(float: f64) -> bool {
    float.fract() == 0.0 && float.abs() < (1u64 << f64::MANTISSA_DIGITS) as f64
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: &Value) -> Option<Self> {
        if value.is_nil() { Some(None) } else { T::from_value(value).map(Some) }
    }
}

impl<T: FromValue> FromValue for Vec<T> {
    fn from_value(value: &Value) -> Option<Self> {
        value.as_array()?.iter().map(T::from_value).collect()
    }
}

/// A map, in the order it was written.
impl<T: FromValue> FromValue for Vec<(String, T)> {
    fn from_value(value: &Value) -> Option<Self> {
        value.as_map()?.iter().map(|(key, value)| Some((String::from_value(key)?, T::from_value(value)?))).collect()
    }
}

impl<T: FromValue> FromValue for BTreeMap<String, T> {
    fn from_value(value: &Value) -> Option<Self> {
        Vec::<(String, T)>::from_value(value).map(Self::from_iter)
    }
}

/// The value of a [`Property::file`](crate::Property::file), which the host has read.
#[derive(Clone, Debug, PartialEq)]
pub struct PickedFile {
    /// The file's name.
    pub name: String,
    /// All that is in it.
    pub bytes: Vec<u8>,
}
