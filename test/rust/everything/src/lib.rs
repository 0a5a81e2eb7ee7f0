//! A transform with a `job` for each part of the SDK that no example uses, a parser that streams, and an exporter.
#![forbid(unsafe_code)]

mod capabilities;
mod stream;

use sluiceway::*;

/// What a job does to a batch.
type Work = Box<dyn FnMut(&Batch, &mut Reply) -> Result<()>>;

struct Everything {
    work: Work,
    /// Rows that were gathered, or for `count`, seen.
    rows: std::rc::Rc<std::cell::Cell<i64>>,
    total: Option<Made<Int64>>,
}

impl Step for Everything {
    fn describe(plugin: &mut Description) {
        plugin
            .input(Port::new("in"))
            .input(Port::new("side").optional())
            .setting(Setting::secret("token"))
            .setting(Setting::text("region").default("north"))
            .property(Property::text("job").required().watched())
            .property(Property::choice("flavour", Choice::LATER))
            .property(Property::plugins("functions"));
    }

    fn change(_setup: &Setup, property: &str, _cause: Option<&str>) -> Result<Map> {
        Ok(Map::new().with("flavour", format!("after {property}")))
    }

    fn configure(setup: &mut Setup) -> Result<Self> {
        setup.form("flavour", FormState::declared().choices([("after job", "Chosen by the handler")]));
        let (rows, mut total) = (std::rc::Rc::new(std::cell::Cell::new(0)), None);
        let counted = rows.clone();
        let work: Work = match setup.property::<String>("job")?.as_str() {
            "copy" => copy(setup),
            "slices" => slices(setup),
            "explode" => explode(setup),
            "decode" => decode(setup),
            "count" => {
                setup.mode(Mode::Partial);
                total = Some(setup.output("out").new_table().make("rows", Int64));
                Box::new(move |batch, _| {
                    counted.set(counted.get() + batch.len() as i64);
                    Ok(())
                })
            }
            "gather" => {
                setup.gather(setup.input("side").expect("the test connects it"), Gather::Only);
                setup.row_numbers();
                let place = setup.make("place", Text);
                Box::new(move |batch, reply| {
                    reply.each_row(batch, |row, reply| {
                        let number = batch.first_row().unwrap_or(0) + row.index() as u64;
                        reply.column(place).push_with(|text| write!(text, "{number} after {}", counted.get()));
                        Ok(())
                    })
                })
            }
            "rename" => {
                setup.output("out").first(2).rename("b", "z");
                Box::new(|_, _| Ok(()))
            }
            "panic" => Box::new(|batch, _| give_up(batch.len())),
            "hoard" => Box::new(|_, _| {
                std::hint::black_box(vec![1u8; 1 << 30]);
                Ok(())
            }),
            "uneven" => {
                setup.make("never", Text);
                Box::new(|_, _| Ok(()))
            }
            other => capabilities::job(other, setup)?,
        };
        Ok(Self { work, rows, total })
    }

    fn gathered(&mut self, _input: Input, rows: u64) -> Result<()> {
        self.rows.set(rows as i64);
        Ok(())
    }

    fn snapshot(&mut self) -> Result<Vec<u8>> {
        Ok(Map::new().with("rows", self.rows.get()).encode())
    }

    fn restore(&mut self, state: &[u8]) -> Result<()> {
        self.rows.set(i64::from_entry(&Value::decode(state)?, "rows")?);
        Ok(())
    }
}

impl Transform for Everything {
    fn process(&mut self, batch: &Batch, reply: &mut Reply) -> Result<()> {
        (self.work)(batch, reply)
    }

    fn drain(&mut self) -> Result<Option<Vec<u8>>> {
        Ok(Some(self.rows.take()).filter(|rows| *rows > 0).map(|rows| Map::new().with("rows", rows).encode()))
    }

    fn merge(&mut self, piece: &[u8]) -> Result<()> {
        self.rows.set(self.rows.get() + i64::from_entry(&Value::decode(piece)?, "rows")?);
        Ok(())
    }

    fn finish(&mut self, reply: &mut Reply) -> Result<Finish> {
        self.total.inspect(|total| reply.push(*total, self.rows.get()));
        Ok(Finish::Done)
    }
}

#[inline(never)]
fn give_up(rows: usize) -> Result<()> {
    assert!(std::hint::black_box(rows) == 0, "gave up on {rows} rows");
    Ok(())
}

/// Remakes every column. The first try at each row is taken back.
fn copy(setup: &mut Setup) -> Work {
    let mut columns = Vec::new();
    for field in setup.fields(Input::FIRST).to_vec() {
        columns.push((setup.need(&field.name, field.ty.clone()), setup.output("out").make_field(field)));
    }
    Box::new(move |batch, reply| {
        for &(source, target) in &columns {
            for row in 0..batch.len() {
                reply.builder(target).push_from(&batch.column(source), batch.len() - 1 - row);
                reply.builder(target).truncate(row);
                reply.builder(target).push_from(&batch.column(source), row);
            }
        }
        Ok(())
    })
}

fn slices(setup: &mut Setup) -> Work {
    let (counts, prices) = (setup.need("count", Int64), setup.need("price", Number));
    let (totals, odd) = (setup.make("total", Decimal { precision: 38, scale: 2 }), setup.make("odd", Bool));
    Box::new(move |batch, reply| {
        for (count, price) in batch.column(counts).as_slice().iter().zip(batch.column(prices)) {
            let total = price.and_then(|price| price.checked_mul((*count).into())?.units_at(2));
            reply.column(totals).push_option(total);
            reply.push(odd, count % 2 != 0);
        }
        Ok(())
    })
}

/// A row for each word. A row with the word `bad` is rejected, after the words before it were added.
fn explode(setup: &mut Setup) -> Work {
    let texts = setup.need("text", Text);
    let output = setup.output("out").drop("text");
    let (chosen, words, styled) = (output.choose_rows(), output.make("word", Text), output.styles("word"));
    Box::new(move |batch, reply| {
        reply.each_row(batch, |row, reply| {
            for word in row.get(texts).unwrap_or_default().split_whitespace() {
                if word == "bad" {
                    return Err(Error::row("bad-word", "The text has a bad word.").column("text"));
                }
                let added = reply.add(chosen, row.index());
                reply.push(words, word);
                reply.style(styled, added, Style::Warning);
            }
            Ok(())
        })
    })
}

/// Shows what the decoder makes of each MessagePack value.
fn decode(setup: &mut Setup) -> Work {
    fn show(value: &Value) -> String {
        let join = |parts: Vec<String>| parts.join(",");
        match value {
            Value::Array(items) => format!("[{}]", join(items.iter().map(show).collect())),
            Value::Map(entries) => {
                format!("{{{}}}", join(entries.iter().map(|(k, v)| show(k) + ":" + &show(v)).collect()))
            }
            Value::Binary(bytes) => format!("bytes {bytes:?}"),
            Value::Ext(kind, bytes) => format!("extension {kind} {bytes:?}"),
            Value::F32(_) | Value::F64(_) => {
                i64::from_value(value).map_or_else(|| value.as_f64().unwrap().to_string(), |whole| whole.to_string())
            }
            other => other.to_string(),
        }
    }
    let (encoded, shown) = (setup.need("encoded", Bytes), setup.make("shown", Text));
    Box::new(move |batch, reply| {
        reply.each_row(batch, |row, reply| {
            let value = Value::decode(row.get(encoded).unwrap_or_default())
                .map_err(|error| Error::row("undecodable", error))?;
            reply.push(shown, &show(&value));
            Ok(())
        })
    })
}

/// A serial exporter with no `restore`.
struct Dots;

impl Step for Dots {
    fn describe(plugin: &mut Description) {
        plugin.extensions(&["dots"]);
    }

    fn configure(_setup: &mut Setup) -> Result<Self> {
        Ok(Self)
    }
}

impl Exporter for Dots {
    fn write(&mut self, batch: &Batch, out: &mut Vec<u8>, _reply: &mut Reply) -> Result<()> {
        out.resize(out.len() + batch.len(), b'.');
        Ok(())
    }
}

export!(transform: Everything, parser: stream::Backwards, exporter: Dots);
