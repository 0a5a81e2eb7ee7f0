use crate::describe::setters;
use crate::{Choice, Map, Value};

/// How a form shows one property now, given the other properties and the input.
#[derive(Clone, Debug)]
pub struct FormState(pub(crate) Map);

impl FormState {
    /// As the property was declared.
    pub fn declared() -> Self {
        Self(Map::new())
    }

    setters! {
        /// Another label.
        fn label(text: &str) = "label": text;
        /// Another default.
        fn default(value: impl Into<Value>) = "default": value;
        /// What there is to choose.
        fn choices(choices: impl IntoIterator<Item = impl Into<Choice>>) = "choices": Choice::list(choices).unwrap_or_default();
        /// Whether it is greyed out.
        fn disabled(disabled: bool) = "disabled": disabled;
    }
}
