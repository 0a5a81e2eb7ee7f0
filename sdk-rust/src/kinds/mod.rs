//! One module for each kind: the author's trait, and the WIT export that calls it. Here are the
//! lifecycle's exports, which all kinds share. Public only for `export!`.

pub mod exporter;
pub mod function;
pub mod parser;
pub(crate) mod records;
pub mod sink;
pub mod source;
pub mod transform;

use crate::bindings::host::types::Failure;
use crate::bindings::lifecycle::wit::Guest;
use crate::error::Severity;
use crate::step::{KEEPS_STATE, RUNNING, Running, with_any};
use crate::{Description, Error, FromValue, Input, Map, Request, Result, Setup, Step, Value, runtime};

pub trait Plugin {
    /// Manifest entries from Cargo.toml, empty where it has none.
    const PACKAGE: &[(&str, &str)];
    const ROLES: &[Role];
}

/// A type that serves as one kind.
pub struct Role {
    kind: &'static str,
    describe: fn(&mut Description),
    configure: fn(&mut Setup) -> Result<Box<dyn Step>>,
    change: fn(&Setup, &str, Option<&str>) -> Result<Map>,
}

impl Role {
    pub const fn of<T: Step>(kind: &'static str) -> Self {
        Self { kind, describe: T::describe, configure: |setup| Ok(Box::new(T::configure(setup)?)), change: T::change }
    }

    fn description(&self, manifest: Map) -> Description {
        let mut description = Description { manifest, ..Description::default() };
        (self.describe)(&mut description);
        description.add_default_ports(self.kind);
        description
    }
}

fn begin<P: Plugin>(setup: &[u8]) -> Result<(&'static Role, Setup)> {
    runtime::report_panics();
    let given = Value::decode(setup)?;
    let role = P::ROLES.iter().find(|role| given["kind"].as_str() == Some(role.kind));
    let role = role.ok_or_else(|| Error::bad_document("the setup is for a kind that the plugin does not offer"))?;
    Ok((role, Setup::new(given, &role.description(Map::new()))?))
}

impl<P: Plugin> Guest for P {
    fn describe() -> Vec<u8> {
        runtime::report_panics();
        let mut manifest = Map::new().with("description", "");
        P::PACKAGE.iter().filter(|(_, text)| !text.is_empty()).for_each(|(key, text)| manifest.set(key, *text));
        let (mut kinds, mut requests) = (Map::new(), Vec::new());
        for role in P::ROLES {
            let mut description = role.description(manifest);
            description.inputs.into_iter().for_each(|port| description.role.push("inputs", port.0));
            description.outputs.into_iter().for_each(|port| description.role.push("outputs", port.0));
            kinds.set(role.kind, description.role);
            requests.extend(description.requests);
            manifest = description.manifest;
        }
        manifest.with("kinds", kinds).maybe("requests", Request::grouped(requests)).encode()
    }

    fn configure(setup: Vec<u8>) -> Result<Vec<u8>, Failure> {
        let (role, mut setup) = begin::<P>(&setup)?;
        let step = match (role.configure)(&mut setup) {
            Ok(step) => Some(step),
            Err(error) if error.0.severity == Severity::Retryable => return Err(error.into()),
            Err(error) => {
                setup.incomplete();
                // In a form, a property that is yet to be filled in is no fault.
                if !(setup.is_form() && error.code() == "property-required") {
                    setup.issue(error);
                }
                None
            }
        };
        let (shape, context) = setup.finish();
        let stateless = shape.get("mode").as_str() == Some("stateless");
        KEEPS_STATE.set(matches!(role.kind, "transform" | "exporter") && !stateless);
        RUNNING.set(step.map(|step| Running { step, context }));
        Ok(shape.encode())
    }

    fn change(setup: Vec<u8>, property: String, cause: Option<String>) -> Result<Vec<u8>, Failure> {
        let (role, setup) = begin::<P>(&setup)?;
        Ok((role.change)(&setup, &property, cause.as_deref())?.encode())
    }

    fn open() -> Result<(), Failure> {
        with_any(|step, _| step.open())
    }

    fn gather(input: u32, batch: Vec<u8>) -> Result<(), Failure> {
        with_any(|step, context| step.gather(&context.receive(input, &batch)?.0))
    }

    fn gathered(input: u32, rows: u64) -> Result<(), Failure> {
        with_any(|step, _| step.gathered(Input(input as usize), rows))
    }

    fn flush() -> Result<(), Failure> {
        with_any(|step, _| step.flush())
    }

    fn snapshot() -> Result<Vec<u8>, Failure> {
        with_any(|step, _| step.snapshot())
    }

    fn restore(state: Vec<u8>) -> Result<(), Failure> {
        with_any(|step, _| step.restore(&state))
    }

    fn close() {
        if let Some(mut running) = RUNNING.take() {
            running.step.close();
        }
    }
}
