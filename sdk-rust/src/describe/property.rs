use std::fmt::Display;

use super::setters;
use crate::{Map, Value};

/// One entry of a step's `with`. The host checks it, fills in its default and builds its form field.
/// Each constructor names the Rust type that [`Setup::property`](crate::Setup::property) reads it as.
#[derive(Clone, Debug)]
pub struct Property(Map);

impl Property {
    fn new(name: &str, kind: &str) -> Self {
        Self(Map::new().with("name", name).with("kind", kind))
    }

    fn with(self, key: &str, value: impl Into<Value>) -> Self {
        Self(self.0.with(key, value))
    }

    /// A `bool`.
    pub fn boolean(name: &str) -> Self {
        Self::new(name, "boolean")
    }

    /// A `String`.
    pub fn text(name: &str) -> Self {
        Self::new(name, "text")
    }

    /// A `char`.
    pub fn character(name: &str) -> Self {
        Self::new(name, "character")
    }

    /// A whole number, as any integer type that holds it.
    pub fn integer(name: &str) -> Self {
        Self::new(name, "number").with("whole", true)
    }

    /// An [`Exact`](crate::Exact) or an `f64`. Give its default as text, such as `"17.5"`.
    pub fn decimal(name: &str) -> Self {
        Self::new(name, "number")
    }

    /// The exact name of an input column, as a `String`. `a.b` is a field of a struct.
    pub fn column(name: &str) -> Self {
        Self::new(name, "column")
    }

    /// Several columns, as a `Vec<String>`.
    pub fn columns(name: &str) -> Self {
        Self::column(name).many()
    }

    /// The value of one choice, as a `String`. With none here, give them in [`Setup::form`](crate::Setup::form).
    pub fn choice(name: &str, choices: impl IntoIterator<Item = impl Into<Choice>>) -> Self {
        Self(Self::new(name, "choice").0.maybe("choices", Choice::list(choices)))
    }

    /// A [`PickedFile`](crate::PickedFile): the user gives a path, and the plugin gets the content with no grant.
    pub fn file(name: &str) -> Self {
        Self::new(name, "file")
    }

    /// Plugins whose functions this one may call through [`Setup::functions`](crate::Setup::functions).
    pub fn plugins(name: &str) -> Self {
        Self::new(name, "functions")
    }

    /// A `Vec` of values like `item`, whose name is not used.
    pub fn list(name: &str, item: Self) -> Self {
        Self::new(name, "list").with("item", item)
    }

    /// Names of the user's choosing, each with a value like `value`: a `Vec<(String, T)>` or a `BTreeMap`.
    pub fn map(name: &str, value: Self) -> Self {
        Self::new(name, "map").with("value", value)
    }

    /// A [`Value`] with these fields, or a type of your own that implements [`FromValue`](crate::FromValue).
    pub fn record(name: &str, fields: impl IntoIterator<Item = Self>) -> Self {
        Self::new(name, "record").with("fields", Value::from_iter(fields))
    }

    setters! {
        /// What a form shows in place of the name.
        fn label(text: &str) = "label": text;
        /// A sentence for the form and the reference.
        fn help(text: &str) = "help": text;
        /// The heading that it stands under in a form.
        fn group(heading: &str) = "group": heading;
        /// Its place in a form.
        fn order(place: i32) = "order": place;
        /// The step must give it.
        fn required() = "required": true;
        /// Its value when the step gives none.
        fn default(value: impl Into<Value>) = "default": value;
        /// The least that a number may be.
        fn min(bound: impl Display) = "min": bound.to_string();
        /// The most that a number may be.
        fn max(bound: impl Display) = "max": bound.to_string();
        /// Text of several lines.
        fn long() = "long": true;
        /// Any number of columns or choices, as a `Vec<String>`.
        fn many() = "many": true;
        /// A form lets the user search the choices.
        fn searchable() = "searchable": true;
        /// The input that a column is of, if not the first.
        fn input(name: &str) = "input": name;
        /// Only columns with this tag may be chosen.
        fn tag(tag: &str) = "tag": tag;
        /// For a parser: changing it changes the table's columns.
        fn reshapes() = "reshapes": true;
        /// A form calls [`Step::change`](crate::Step::change) when it changes.
        fn watched() = "watched": true;
    }
}

impl From<Property> for Value {
    fn from(property: Property) -> Self {
        property.0.into()
    }
}

/// One thing to choose. Make it from a value, or from a value and its label.
#[derive(Clone, Debug)]
pub struct Choice(Map);

impl Choice {
    /// No choices yet, for a property whose choices depend on the setup.
    pub const LATER: [Self; 0] = [];

    pub(crate) fn list(choices: impl IntoIterator<Item = impl Into<Self>>) -> Option<Vec<Value>> {
        let list: Vec<Value> = choices.into_iter().map(|choice| choice.into().0.into()).collect();
        (!list.is_empty()).then_some(list)
    }
}

impl From<&str> for Choice {
    fn from(value: &str) -> Self {
        Self(Map::new().with("value", value))
    }
}

impl From<(&str, &str)> for Choice {
    fn from((value, label): (&str, &str)) -> Self {
        Self(Map::new().with("value", value).with("label", label))
    }
}
