use super::setters;
use crate::http::Method;
use crate::{Error, Map, Result, Value};

/// Something that a plugin asks to reach. Only the grant file can allow it.
#[derive(Clone, Debug)]
pub struct Request(Map, &'static str);

impl Request {
    fn named(capability: &'static str, name: &str) -> Self {
        Self(Map::new().with("name", name), capability)
    }

    /// HTTP requests to an origin such as `https://api.example.com`.
    pub fn http(origin: &str, methods: &[Method]) -> Self {
        let methods = Value::from_iter(methods.iter().map(|method| crate::http::method_name(*method)));
        Self(Map::new().with("origin", origin).with("methods", methods), "http")
    }

    /// HTTP requests to the origin of the URL in a property, which is at fault if it is no such URL.
    pub fn http_to(property: &str, url: &str, methods: &[Method]) -> Result<Self> {
        let Some(rest) = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://")) else {
            return Err(Error::property(property, "bad-url", "Give a URL that starts with http:// or https://."));
        };
        let after_origin = rest.find(['/', '?', '#']).map_or(0, |start| rest.len() - start);
        Ok(Self::http(&url[..url.len() - after_origin], methods))
    }

    /// Reading the files in a folder.
    pub fn read(folder: &str) -> Self {
        Self::named("read", folder)
    }

    /// Writing files in a folder.
    pub fn write(folder: &str) -> Self {
        Self::named("write", folder)
    }

    /// Reading an environment variable.
    pub fn env(variable: &str) -> Self {
        Self::named("env", variable)
    }

    /// Having a secret setting in the plugin's own memory.
    pub fn reveal(setting: &str) -> Self {
        Self::named("reveal", setting)
    }

    /// Calling a function of the application that embeds the host. Once granted, it is among
    /// [`Setup::functions`](crate::Setup::functions).
    pub fn function(name: &str) -> Self {
        Self::named("functions", name)
    }

    setters! {
        /// For HTTP: only paths that start this way.
        fn path(prefix: &str) = "path": prefix;
        /// For HTTP: the secret settings that the host may put into these requests.
        fn secrets(settings: &[&str]) = "secrets": Value::from_iter(settings.iter().copied());
        /// The plugin works without it.
        fn optional() = "optional": true;
        /// Why, for the person who grants it.
        fn reason(text: &str) = "reason": text;
    }

    pub(crate) fn grouped(requests: Vec<Self>) -> Option<Map> {
        let mut groups = None::<Map>;
        for Self(entry, capability) in requests {
            groups.get_or_insert_default().push(capability, entry);
        }
        groups
    }
}
