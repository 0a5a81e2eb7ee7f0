use sluiceway::*;

struct Pairs {
    separator: char,
}

impl Step for Pairs {
    fn describe(plugin: &mut Description) {
        // With `text`, the host deals with the file's encoding and the parser sees UTF-8.
        plugin.extensions(&["pairs"]).text();
        plugin.property(Property::character("separator").help("What stands between a key and its value.").default("="));
    }

    fn configure(setup: &mut Setup) -> Result<Self> {
        Ok(Self { separator: setup.property("separator")? })
    }
}

impl Parser for Pairs {
    fn probe(&mut self, _head: &Head) -> Result<Layout> {
        let columns = vec![Field::new("key", Text), Field::new("value", Text)];
        Ok(Layout { columns, access: Access::Split, ..Layout::default() })
    }

    // Finding a record in the middle of the file lets every worker parse a part of it.
    fn boundary(&mut self, window: &[u8]) -> Option<usize> {
        window.iter().position(|byte| *byte == b'\n').map(|end| end + 1)
    }

    fn parse(&mut self, bytes: &[u8], last: bool, records: &mut Records) -> Result<Parsed> {
        let mut parsed = Parsed::default();
        // The host brings a line that is cut short again, with what follows it.
        for line in bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| last || line.ends_with(b"\n")) {
            let text =
                str::from_utf8(line).map_err(|_| Error::fatal("not-utf-8", "Set the file's `encoding`."))?.trim();
            match text.split_once(self.separator) {
                Some((key, value)) => {
                    records.push(0, Text, key.trim());
                    records.push(1, Text, value.trim());
                    records.add(parsed.lines);
                }
                None if text.is_empty() => records.skip(),
                None => records.reject(parsed.lines, text, Error::row("no-separator", "The line has no separator.")),
            }
            parsed.consumed += line.len();
            parsed.lines += 1;
        }
        Ok(parsed)
    }
}

export!(parser: Pairs);
