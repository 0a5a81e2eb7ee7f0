//! Write Sluiceway plugins in Rust.
//!
//! A plugin is a type that implements [`Step`] and the trait of its kind, named in [`export!`].
//!
//! ```
#![doc = include_str!("../../templates/transform/lib.rs")]
//! ```

mod batch;
#[doc(hidden)]
pub mod bindings;
mod capabilities;
mod describe;
mod document;
mod error;
#[doc(hidden)]
pub mod kinds;
mod runtime;
mod step;

pub use batch::{
    Batch, Row,
    builder::{Builder, TextWriter, Writer},
    column::{Column, Typed, Values},
    exact::Exact,
    markers::*,
    types::{Field, TimeUnit, Type},
};
pub use capabilities::{cache, calls, clock, files, http, index, log, random, settings, spill};
pub use describe::{
    Description, Port, Setting,
    property::{Choice, Property},
    request::Request,
};
pub use document::{FromValue, Map, PickedFile, Value};
pub use error::{Error, Result};
pub use kinds::{
    exporter::Exporter,
    function::{Accumulator, Arguments, Function, Functions},
    parser::{Access, Head, Layout, Parsed, Parser},
    records::Records,
    sink::Sink,
    source::{More, Page, Source},
    transform::{Finish, Transform},
};
pub use step::{
    Step,
    form::FormState,
    output::{Chosen, Made, Output, Styled},
    reply::{Reply, Style},
    setup::{Gather, Input, Mode, Need, Setup, WriterOptions},
};

/// Makes the crate a plugin, with a type for each kind that it offers:
/// `export!(transform: Mask)` or `export!(parser: Reader, exporter: Printer)`.
///
/// The manifest takes its name, version, description, author, licence and help link from Cargo.toml.
#[macro_export]
macro_rules! export {
    ($($kind:ident: $step:ty),+ $(,)?) => {
        const _: () = {
            struct SluicewayPlugin;

            impl $crate::kinds::Plugin for SluicewayPlugin {
                const PACKAGE: &[(&str, &str)] = &[
                    ("name", env!("CARGO_PKG_NAME")),
                    ("version", env!("CARGO_PKG_VERSION")),
                    ("description", env!("CARGO_PKG_DESCRIPTION")),
                    ("author", env!("CARGO_PKG_AUTHORS")),
                    ("licence", env!("CARGO_PKG_LICENSE")),
                    ("help", env!("CARGO_PKG_HOMEPAGE")),
                ];
                const ROLES: &[$crate::kinds::Role] =
                    &[$($crate::kinds::Role::of::<$crate::kinds::$kind::Exported<$step>>(stringify!($kind))),+];
            }

            // Native linkers refuse the exported names, and `cargo test` has no use for them.
            #[cfg(target_family = "wasm")]
            $crate::bindings::lifecycle::export!(SluicewayPlugin with_types_in $crate::bindings::lifecycle);
            const _: &[$crate::kinds::Role] = <SluicewayPlugin as $crate::kinds::Plugin>::ROLES;
            $(
                #[cfg(target_family = "wasm")]
                const _: () = {
                    type SluicewayKind = $crate::kinds::$kind::Exported<$step>;
                    $crate::bindings::$kind::export!(SluicewayKind with_types_in $crate::bindings::$kind);
                };
            )+
        };
    };
}
