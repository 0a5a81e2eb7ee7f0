use std::io::Write;

use sluiceway::*;

struct Table {
    names: Vec<String>,
    columns: Vec<Need<Text>>,
}

impl Step for Table {
    fn describe(plugin: &mut Description) {
        plugin.extensions(&["html"]).text();
    }

    fn configure(setup: &mut Setup) -> Result<Self> {
        // No batch depends on an earlier one, so every worker can write some.
        setup.mode(Mode::Stateless);
        let names: Vec<_> = setup.fields(Input::FIRST).iter().map(|field| field.name.clone()).collect();
        // The host turns a column of any type into text.
        Ok(Self { columns: names.iter().map(|name| setup.need(name, Text)).collect(), names })
    }
}

impl Exporter for Table {
    fn start(&mut self, out: &mut Vec<u8>) -> Result<()> {
        writeln!(out, "<meta charset=\"utf-8\">\n<table>")?;
        write_row("th", self.names.iter().map(String::as_str), out)
    }

    fn write(&mut self, batch: &Batch, out: &mut Vec<u8>, _reply: &mut Reply) -> Result<()> {
        for row in batch.rows() {
            write_row("td", self.columns.iter().map(|column| row.get(*column).unwrap_or_default()), out)?;
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Vec<u8>) -> Result<Finish> {
        writeln!(out, "</table>")?;
        Ok(Finish::Done)
    }
}

fn write_row<'a>(tag: &str, cells: impl Iterator<Item = &'a str>, out: &mut Vec<u8>) -> Result<()> {
    write!(out, "<tr>")?;
    for cell in cells {
        // A value must stay text, whatever it holds.
        write!(out, "<{tag}>{}", cell.replace('&', "&amp;").replace('<', "&lt;"))?;
    }
    Ok(writeln!(out)?)
}

export!(exporter: Table);
