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
            let hidden = |length| if length > self.keep { length - self.keep } else { length };
            if self.filler.is_ascii() && source.as_str().is_ascii() {
                // No value changes its size, so the column is copied whole and written over.
                target.push_edited(source, |value| cover(value, hidden(value.len()), self.filler as u8));
                continue;
            }
            for value in source {
                let Some(value) = value else {
                    target.push_null();
                    continue;
                };
                let hidden = hidden(value.chars().count());
                let end: usize = value.chars().take(hidden).map(char::len_utf8).sum();
                target.push_with(|masked| {
                    masked.repeat(self.filler, hidden);
                    masked.push_str(&value[end..]);
                });
            }
        }
        Ok(())
    }
}

/// `fill` is a call into the engine, which costs more than the two moves that a usual value needs.
fn cover(value: &mut [u8], count: usize, filler: u8) {
    if (8..=16).contains(&count) {
        value[..8].copy_from_slice(&[filler; 8]);
        value[count - 8..count].copy_from_slice(&[filler; 8]);
    } else if count > 0 {
        value[..count].fill(filler);
    }
}

export!(transform: Mask);
