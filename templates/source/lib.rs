use sluiceway::*;

struct Squares {
    numbers: Made<Int64>,
    squares: Made<Int64>,
    rows: i64,
}

impl Step for Squares {
    fn describe(plugin: &mut Description) {
        plugin.property(Property::integer("rows").help("How many rows to make.").default(10).min(0).max(i32::MAX));
    }

    fn configure(setup: &mut Setup) -> Result<Self> {
        let rows = setup.property("rows")?;
        Ok(Self { numbers: setup.make("number", Int64), squares: setup.make("square", Int64), rows })
    }
}

impl Source for Squares {
    // The offset is all that says where to go on, so a run that was cut short can resume from it.
    fn read(&mut self, page: &mut Page, reply: &mut Reply) -> Result<More> {
        let start: i64 = page.offset()?.unwrap_or(0);
        let end = self.rows.min(start + page.max_rows as i64);
        for number in start + 1..=end {
            reply.push(self.numbers, number);
            reply.push(self.squares, number * number);
        }
        page.set_offset(end);
        Ok(if end < self.rows { More::Now } else { More::Never })
    }
}

export!(source: Squares);
