//! The bundled `mask`, written in Rust.
#![forbid(unsafe_code)]

use sluiceway::*;

struct Mask {
    columns: Vec<(Need<Text>, Made<Text>)>,
    keep: usize,
    filler: char,
}

impl Step for Mask {
    fn describe(plugin: &mut Description) {
        plugin
            .category(&["Privacy"])
            .property(Property::columns("columns").help("The columns to hide.").required())
            .property(Property::integer("keep").help("How many characters stay.").default(4).min(0))
            .property(Property::character("char").help("What takes the place of each hidden one.").default("x"));
    }

    fn configure(setup: &mut Setup) -> Result<Self> {
        setup.mode(Mode::Stateless);
        let mut columns = Vec::new();
        for name in setup.property::<Vec<String>>("columns")? {
            setup.protect(&name);
            columns.push((setup.need(&name, Text), setup.make(&name, Text)));
        }
        Ok(Self { columns, keep: setup.property("keep")?, filler: setup.property("char")? })
    }
}

impl Transform for Mask {
    fn process(&mut self, batch: &Batch, reply: &mut Reply) -> Result<()> {
        for &(source, target) in &self.columns {
            let (source, mut target) = (batch.column(source), reply.column(target));
            let ascii = source.as_str().is_ascii();
            for value in source {
                let Some(value) = value else {
                    target.push_null();
                    continue;
                };
                let length = if ascii { value.len() } else { value.chars().count() };
                let hidden = if length > self.keep { length - self.keep } else { length };
                let end = if ascii { hidden } else { value.chars().take(hidden).map(char::len_utf8).sum() };
                target.push_with(|masked| {
                    masked.repeat(self.filler, hidden);
                    masked.push_str(&value[end..]);
                });
            }
        }
        Ok(())
    }
}

export!(transform: Mask);
