use std::io::Write;

use sluiceway::files::File;
use sluiceway::*;

struct List {
    values: Need<Text>,
    file: Option<File>,
}

impl Step for List {
    fn describe(plugin: &mut Description) {
        // A request allows nothing by itself: grants.yaml does.
        plugin.request(Request::write("out").reason("To save the list."));
        plugin.property(Property::column("column").help("The column to list.").required());
    }

    fn configure(setup: &mut Setup) -> Result<Self> {
        let column: String = setup.property("column")?;
        Ok(Self { values: setup.need(&column, Text), file: None })
    }

    // `configure` also runs to validate a pipeline. Side effects start here.
    fn open(&mut self) -> Result<()> {
        self.file = Some(File::create("out/list.txt")?);
        Ok(())
    }
}

impl Sink for List {
    fn write(&mut self, batch: &Batch, reply: &mut Reply) -> Result<()> {
        let mut lines = Vec::new();
        reply.each_row(batch, |row, _| {
            let value = row.get(self.values).ok_or_else(|| Error::row("no-value", "There is nothing to list."))?;
            Ok(writeln!(lines, "{value}")?)
        })?;
        Ok(self.file.as_mut().expect("`open` comes first").write_all(&lines)?)
    }

    fn finish(&mut self) -> Result<()> {
        self.file.take().expect("`open` comes first").close()?;
        log::info("Saved out/list.txt.");
        Ok(())
    }
}

export!(sink: List);
