use crate::{FromValue, Map, Value};

/// What a timestamp counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeUnit {
    /// Seconds.
    Second,
    /// Milliseconds.
    Milli,
    /// Microseconds.
    Micro,
    /// Nanoseconds.
    Nano,
}

const UNITS: [(&str, TimeUnit); 4] =
    [("s", TimeUnit::Second), ("ms", TimeUnit::Milli), ("us", TimeUnit::Micro), ("ns", TimeUnit::Nano)];

/// The type of a column, known at run time. Where it is known when compiling, use a
/// [`Scalar`](crate::Scalar) such as [`Text`](crate::Text).
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// See [`Bool`](crate::Bool).
    Bool,
    /// See [`Int32`](crate::Int32).
    Int32,
    /// See [`Int64`](crate::Int64).
    Int64,
    /// See [`Float32`](crate::Float32).
    Float32,
    /// See [`Float64`](crate::Float64).
    Float64,
    /// See [`Text`](crate::Text).
    Text,
    /// See [`Json`](crate::Json).
    Json,
    /// See [`Bytes`](crate::Bytes).
    Bytes,
    /// See [`Date`](crate::Date).
    Date,
    /// See [`Time`](crate::Time).
    Time,
    /// See [`LentFile`](crate::LentFile).
    File,
    /// See [`Number`](crate::Number).
    Number,
    /// Exact numbers with a fixed scale.
    Decimal(crate::Decimal),
    /// Instants, or readings of a wall clock.
    Timestamp(crate::Timestamp),
    /// Any number of items a row.
    List(Box<Type>),
    /// Any number of keys and values a row.
    Map(Box<Type>, Box<Type>),
    /// One value for each field.
    Struct(Vec<Field>),
}

const PLAIN: [(&str, Type); 12] = [
    ("bool", Type::Bool),
    ("int32", Type::Int32),
    ("int64", Type::Int64),
    ("float32", Type::Float32),
    ("float64", Type::Float64),
    ("text", Type::Text),
    ("json", Type::Json),
    ("bytes", Type::Bytes),
    ("date", Type::Date),
    ("time", Type::Time),
    ("file", Type::File),
    ("number", Type::Number),
];

/// The buffers that follow a column's validity bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Storage {
    Bits,
    Fixed(usize),
    /// 16 bytes a row, then a scale a row.
    Scaled,
    /// Offsets into bytes.
    Varying,
    /// Offsets into the children.
    Repeated,
    Fields,
}

impl Type {
    pub(crate) fn storage(&self) -> Storage {
        match self {
            Self::Bool => Storage::Bits,
            Self::Int32 | Self::Float32 | Self::Date | Self::File => Storage::Fixed(4),
            Self::Int64 | Self::Float64 | Self::Time | Self::Timestamp(_) => Storage::Fixed(8),
            Self::Decimal(_) => Storage::Fixed(16),
            Self::Number => Storage::Scaled,
            Self::Text | Self::Json | Self::Bytes => Storage::Varying,
            Self::List(_) | Self::Map(..) => Storage::Repeated,
            Self::Struct(_) => Storage::Fields,
        }
    }

    pub(crate) fn children(&self) -> Vec<&Type> {
        match self {
            Self::List(item) => vec![item],
            Self::Map(key, value) => vec![key, value],
            Self::Struct(fields) => fields.iter().map(|field| &field.ty).collect(),
            _ => Vec::new(),
        }
    }
}

fn name_of<T: PartialEq>(table: &[(&'static str, T)], wanted: &T) -> Option<&'static str> {
    table.iter().find(|(_, known)| known == wanted).map(|(name, _)| *name)
}

fn named<T: Clone>(table: &[(&str, T)], wanted: &str) -> Option<T> {
    table.iter().find(|(name, _)| *name == wanted).map(|(_, known)| known.clone())
}

impl From<&Type> for Value {
    fn from(ty: &Type) -> Self {
        let kind = |name| Map::new().with("kind", name);
        let map = match ty {
            Type::Decimal(decimal) => kind("decimal").with("precision", decimal.precision).with("scale", decimal.scale),
            Type::Timestamp(time) => {
                kind("timestamp").maybe("unit", name_of(&UNITS, &time.unit)).maybe("zone", time.zone.as_deref())
            }
            Type::List(item) => kind("list").with("item", &**item),
            Type::Map(key, value) => kind("map").with("key", &**key).with("value", &**value),
            Type::Struct(fields) => kind("struct").with("fields", Value::from_iter(fields)),
            plain => Map::new().maybe("kind", name_of(&PLAIN, plain)),
        };
        map.into()
    }
}

impl FromValue for Type {
    fn from_value(value: &Value) -> Option<Self> {
        let inner = |key: &str| Self::from_value(&value[key]).map(Box::new);
        let digits = |key: &str| u8::try_from(value[key].as_u64()?).ok();
        Some(match value["kind"].as_str()? {
            "decimal" => Self::Decimal(crate::Decimal { precision: digits("precision")?, scale: digits("scale")? }),
            "timestamp" => Self::Timestamp(crate::Timestamp {
                unit: named(&UNITS, value["unit"].as_str()?)?,
                zone: String::from_value(&value["zone"]),
            }),
            "list" => Self::List(inner("item")?),
            "map" => Self::Map(inner("key")?, inner("value")?),
            "struct" => Self::Struct(Vec::from_value(&value["fields"])?),
            plain => named(&PLAIN, plain)?,
        })
    }
}

/// A column of a table, or a field of a struct.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// The exact name.
    pub name: String,
    /// The type of its values, any of which may be null.
    pub ty: Type,
    /// Labels such as `pii`.
    pub tags: Vec<String>,
    /// Text as a file had it, which nobody declared to be text. Order it as numbers or times.
    pub untyped: bool,
}

impl Field {
    /// A field without tags.
    pub fn new(name: &str, ty: impl Into<Type>) -> Self {
        Self { name: name.into(), ty: ty.into(), tags: Vec::new(), untyped: false }
    }

    /// A column of a text format, which the pipeline may type later.
    pub fn untyped(name: &str) -> Self {
        Self { untyped: true, ..Self::new(name, Type::Text) }
    }

    /// Finds a column by its exact name, or a field of a struct by a path such as `a.b`.
    pub(crate) fn find<'a>(fields: &'a [Field], path: &str) -> Option<&'a Field> {
        fields.iter().find(|field| field.name == path).or_else(|| {
            fields.iter().find_map(|field| match &field.ty {
                Type::Struct(inner) => Self::find(inner, path.strip_prefix(&field.name)?.strip_prefix('.')?),
                _ => None,
            })
        })
    }
}

impl From<&Field> for Value {
    fn from(field: &Field) -> Self {
        let tags = (!field.tags.is_empty()).then(|| Value::from_iter(field.tags.iter().map(String::as_str)));
        let map = Map::new().with("name", field.name.as_str()).with("type", &field.ty);
        map.maybe("tags", tags).maybe("untyped", field.untyped.then_some(true)).into()
    }
}

impl FromValue for Field {
    fn from_value(value: &Value) -> Option<Self> {
        Some(Self {
            name: String::from_value(&value["name"])?,
            ty: Type::from_value(&value["type"])?,
            tags: Vec::from_value(&value["tags"]).unwrap_or_default(),
            untyped: value["untyped"].as_bool().unwrap_or(false),
        })
    }
}
