//! What wit-bindgen makes of the contract. Each exported interface has a world of its own, and the
//! linker joins those that a plugin names, so a component exports only the kinds that it implements.

wit_bindgen::generate!({ path: "../wit", world: "capabilities" });

pub(crate) use self::sluiceway::plugin as host;

macro_rules! exported {
    ($($interface:ident: $world:tt, $source:tt;)+) => {$(
        pub mod $interface {
            wit_bindgen::generate!({
                path: "../wit",
                inline: $source,
                world: $world,
                with: { "sluiceway:plugin/types@0.1.0": crate::bindings::host::types },
                pub_export_macro: true,
            });

            pub(crate) use exports::sluiceway::plugin::$interface as wit;
        }
    )+};
}

exported! {
    lifecycle: "sluiceway:sdk/lifecycle", "package sluiceway:sdk; world lifecycle { export sluiceway:plugin/lifecycle@0.1.0; }";
    source: "sluiceway:sdk/source", "package sluiceway:sdk; world source { export sluiceway:plugin/source@0.1.0; }";
    transform: "sluiceway:sdk/transform", "package sluiceway:sdk; world transform { export sluiceway:plugin/transform@0.1.0; }";
    sink: "sluiceway:sdk/sink", "package sluiceway:sdk; world sink { export sluiceway:plugin/sink@0.1.0; }";
    parser: "sluiceway:sdk/parser", "package sluiceway:sdk; world parser { export sluiceway:plugin/parser@0.1.0; }";
    exporter: "sluiceway:sdk/exporter", "package sluiceway:sdk; world exporter { export sluiceway:plugin/exporter@0.1.0; }";
    function: "sluiceway:sdk/function", "package sluiceway:sdk; world function { export sluiceway:plugin/function@0.1.0; }";
}
