//! A Rust type for each column type that is not nested, so that reading and writing are checked when compiling.

use crate::files::Lent;
use crate::{Builder, Column, Exact, TimeUnit, Type};

/// A column type whose rows are single values.
pub trait Scalar: Into<Type> + Clone + 'static {
    /// One value, borrowed from its batch where it is text or bytes.
    type Value<'a>: Copy;

    #[doc(hidden)]
    fn matches(ty: &Type) -> bool;

    #[doc(hidden)]
    fn read<'a>(column: &Column<'a>, row: usize) -> Self::Value<'a>;

    #[doc(hidden)]
    fn write(builder: &mut Builder, value: Self::Value<'_>);
}

/// A column type whose values lie side by side, so that a whole column is a slice.
pub trait Primitive: Scalar {
    /// An element of that slice.
    type Native: bytemuck::Pod;
}

/// An exact number. Values count units of the last digit: 12.50 at scale 2 is 1250.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decimal {
    /// All digits, from 1 to 38.
    pub precision: u8,
    /// The digits after the point.
    pub scale: u8,
}

/// Units since 1970-01-01: in UTC with a zone, on the wall clock without.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Timestamp {
    /// What the values count.
    pub unit: TimeUnit,
    /// Such as `UTC` or `Europe/Paris`.
    pub zone: Option<String>,
}

macro_rules! plain {
    ($($(#[$doc:meta])* $marker:ident = $variant:ident;)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $marker;

        impl From<$marker> for Type {
            fn from(_: $marker) -> Self {
                Self::$variant
            }
        }
    )+};
}

plain! {
    /// `bool`.
    Bool = Bool;
    /// `i32`.
    Int32 = Int32;
    /// `i64`.
    Int64 = Int64;
    /// `f32`.
    Float32 = Float32;
    /// `f64`.
    Float64 = Float64;
    /// `&str`. Any column can be needed as text.
    Text = Text;
    /// One JSON text, as `&str`. Any column can be needed as JSON.
    Json = Json;
    /// `&[u8]`.
    Bytes = Bytes;
    /// Days since 1970-01-01, as `i32`.
    Date = Date;
    /// Nanoseconds since midnight, as `i64`.
    Time = Time;
    /// A whole file, as a [`Lent`] handle that is good during this call. A plugin cannot make one.
    LentFile = File;
    /// Whatever number a numeric or text column holds, as an [`Exact`]. Only for needs.
    Number = Number;
}

impl From<Decimal> for Type {
    fn from(decimal: Decimal) -> Self {
        Self::Decimal(decimal)
    }
}

impl From<Timestamp> for Type {
    fn from(timestamp: Timestamp) -> Self {
        Self::Timestamp(timestamp)
    }
}

macro_rules! scalar {
    ($marker:ident: $pattern:pat => $value:ty, $read:expr, $write:expr) => {
        impl Scalar for $marker {
            type Value<'a> = $value;

            fn matches(ty: &Type) -> bool {
                matches!(ty, $pattern)
            }

            #[inline]
            fn read<'a>(column: &Column<'a>, row: usize) -> $value {
                let read: fn(&Column<'a>, usize) -> $value = $read;
                read(column, row)
            }

            #[inline]
            fn write(builder: &mut Builder, value: Self::Value<'_>) {
                let write: fn(&mut Builder, Self::Value<'_>) = $write;
                write(builder, value)
            }
        }
    };
}

macro_rules! primitives {
    ($($marker:ident: $pattern:pat => $native:ty;)+) => {$(
        scalar!($marker: $pattern => $native,
            |column, row| <$native>::from_le_bytes(column.fixed(row)),
            |builder, value| builder.push_fixed(value.to_le_bytes()));

        impl Primitive for $marker {
            type Native = $native;
        }
    )+};
}

primitives! {
    Int32: Type::Int32 => i32;
    Int64: Type::Int64 => i64;
    Float32: Type::Float32 => f32;
    Float64: Type::Float64 => f64;
    Date: Type::Date => i32;
    Time: Type::Time => i64;
    Timestamp: Type::Timestamp(_) => i64;
}

scalar!(Bool: Type::Bool => bool, Column::bit, |builder, value| builder.push_fixed([value.into()]));
scalar!(Text: Type::Text => &'a str, Column::text, |builder, value| builder.push_varying(value.as_bytes()));
scalar!(Json: Type::Json => &'a str, Column::text, |builder, value| builder.push_varying(value.as_bytes()));
scalar!(Bytes: Type::Bytes => &'a [u8], Column::varying, Builder::push_varying);
scalar!(Decimal: Type::Decimal(_) => i128,
    |column, row| i128::from_le_bytes(column.fixed(row)),
    |builder, value| builder.push_fixed(value.to_le_bytes()));
scalar!(LentFile: Type::File => Lent,
    |column, row| Lent(u32::from_le_bytes(column.fixed(row))),
    |builder, value| builder.push_fixed(value.0.to_le_bytes()));
scalar!(Number: Type::Number => Exact,
    |column, row| Exact { units: i128::from_le_bytes(column.fixed(row)), scale: column.scales[row] },
    Builder::push_exact);
