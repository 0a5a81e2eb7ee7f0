//! What a plugin says about itself before it is configured.

pub(crate) mod property;
pub(crate) mod request;

use crate::{Map, Property, Request, Value};

/// What [`Step::describe`](crate::Step::describe) fills in. Properties, ports and extensions belong to
/// that kind; the rest belongs to the whole plugin.
#[derive(Debug, Default)]
pub struct Description {
    pub(crate) manifest: Map,
    pub(crate) requests: Vec<Request>,
    pub(crate) role: Map,
    pub(crate) inputs: Vec<Port>,
    pub(crate) outputs: Vec<Port>,
}

impl Description {
    /// A path in the palette, such as `["Privacy", "Masking"]`.
    pub fn category(&mut self, path: &[&str]) -> &mut Self {
        self.manifest.set("category", Value::from_iter(path.iter().copied()));
        self
    }

    /// An icon, as SVG text.
    pub fn icon(&mut self, svg: &str) -> &mut Self {
        self.manifest.set("icon", svg);
        self
    }

    /// A value that the pipeline's `settings` gives to all steps of this plugin.
    pub fn setting(&mut self, setting: Setting) -> &mut Self {
        self.manifest.push("settings", setting.0);
        self
    }

    /// A request that does not depend on a step's properties.
    pub fn request(&mut self, request: Request) -> &mut Self {
        self.requests.push(request);
        self
    }

    /// A value that a step's `with` gives.
    pub fn property(&mut self, property: Property) -> &mut Self {
        self.role.push("properties", property);
        self
    }

    /// An input. Without any, a transform, sink or exporter has one named `in`.
    pub fn input(&mut self, port: Port) -> &mut Self {
        self.inputs.push(port);
        self
    }

    /// An output. Without any, a source or transform has one named `out`.
    pub fn output(&mut self, port: Port) -> &mut Self {
        self.outputs.push(port);
        self
    }

    /// For a parser or exporter: file extensions without the dot, the default first.
    pub fn extensions(&mut self, extensions: &[&str]) -> &mut Self {
        self.role.set("extensions", Value::from_iter(extensions.iter().copied()));
        self
    }

    /// For a parser or exporter: the format is text, which it handles as UTF-8 whatever the file's encoding.
    pub fn text(&mut self) -> &mut Self {
        self.role.set("text", true);
        self
    }

    pub(crate) fn add_default_ports(&mut self, kind: &str) {
        if self.inputs.is_empty() && matches!(kind, "transform" | "sink" | "exporter") {
            self.input(Port::new("in"));
        }
        if self.outputs.is_empty() && matches!(kind, "source" | "transform") {
            self.output(Port::new("out"));
        }
    }
}

/// Methods that each set one key of the map in `self.0` and return `self`.
macro_rules! setters {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $ty:ty)?) = $key:literal: $value:expr;)+) => {$(
        $(#[$doc])*
        pub fn $name(mut self $(, $argument: $ty)?) -> Self {
            self.0.set($key, $value);
            self
        }
    )+};
}
pub(crate) use setters;

/// An input or output of a step.
#[derive(Clone, Debug)]
pub struct Port(pub(crate) Map);

impl Port {
    /// A required port for data.
    pub fn new(name: &str) -> Self {
        Self(Map::new().with("name", name))
    }

    setters! {
        /// What a form shows in place of the name.
        fn label(text: &str) = "label": text;
        /// It need not be connected.
        fn optional() = "optional": true;
        /// It carries order and no data.
        fn process() = "process": true;
    }

    pub(crate) fn name(&self) -> &str {
        self.0.get("name").as_str().unwrap_or_default()
    }

    pub(crate) fn has_data(&self) -> bool {
        self.0.get("process").is_nil()
    }
}

/// A value that all steps of a plugin share. [`settings::get`](crate::settings::get) reads it.
#[derive(Clone, Debug)]
pub struct Setting(Map);

impl Setting {
    fn new(name: &str, kind: &str) -> Self {
        Self(Map::new().with("name", name).with("kind", kind))
    }

    /// One line of text.
    pub fn text(name: &str) -> Self {
        Self::new(name, "text")
    }

    /// Several lines of text.
    pub fn long_text(name: &str) -> Self {
        Self::new(name, "long-text")
    }

    /// A secret, which the host puts into requests without showing it to the plugin.
    pub fn secret(name: &str) -> Self {
        Self::new(name, "secret")
    }

    setters! {
        /// What a form shows in place of the name.
        fn label(text: &str) = "label": text;
        /// A sentence for the form and the reference.
        fn help(text: &str) = "help": text;
        /// The pipeline must give it.
        fn required() = "required": true;
        /// Its value when the pipeline gives none.
        fn default(value: &str) = "default": value;
    }
}
