use sluiceway::*;

struct Greet {
    names: Need<Text>,
    greetings: Made<Text>,
    word: String,
}

impl Step for Greet {
    fn describe(plugin: &mut Description) {
        plugin.property(Property::column("column").help("The column of names.").required());
        plugin.property(Property::text("word").help("What comes before each name.").default("Hello"));
    }

    fn configure(setup: &mut Setup) -> Result<Self> {
        // No row depends on an earlier one, so every worker can run it.
        setup.mode(Mode::Stateless);
        let column: String = setup.property("column")?;
        Ok(Self {
            // The plugin gets only the columns that it asks for here. The host carries the rest around it.
            names: setup.need(&column, Text),
            greetings: setup.make("greeting", Text),
            word: setup.property("word")?,
        })
    }
}

impl Transform for Greet {
    fn process(&mut self, batch: &Batch, reply: &mut Reply) -> Result<()> {
        reply.each_row(batch, |row, reply| {
            let Some(name) = row.get(self.names).map(str::trim) else { return Ok(()) };
            if name.is_empty() {
                return Err(Error::row("blank-name", "The name is blank."));
            }
            reply.column(self.greetings).push_with(|text| write!(text, "{}, {name}!", self.word));
            Ok(())
        })
    }
}

export!(transform: Greet);
