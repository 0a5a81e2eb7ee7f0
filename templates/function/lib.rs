use sluiceway::*;

struct Library;

impl Functions for Library {
    fn functions() -> Vec<Function> {
        let initial = Function::scalar("initial", (Text,), Text, |(text,), result| {
            result.push_with(|initial| text.chars().take(1).for_each(|first| initial.push(first)));
            Ok(())
        });
        vec![
            initial.help("The first character of a text."),
            Function::aggregate::<Spread>("spread", (Float64,), Float64).help("The largest number less the smallest."),
        ]
    }
}

/// The smallest and the largest number so far.
#[derive(Default)]
struct Spread(Option<(f64, f64)>);

// Each worker sees some of a group's rows, so states must merge in any order.
impl Accumulator for Spread {
    type Arguments = (Float64,);
    type Returns = Float64;

    fn add(&mut self, (number,): (f64,)) -> Result<()> {
        let (least, most) = self.0.unwrap_or((number, number));
        self.0 = Some((least.min(number), most.max(number)));
        Ok(())
    }

    fn save(&self) -> Map {
        Map::new().with("ends", Value::from_iter(self.0.iter().flat_map(|(least, most)| [*least, *most])))
    }

    fn merge(&mut self, state: &Value) -> Result<()> {
        Vec::from_entry(state, "ends")?.into_iter().try_for_each(|number| self.add((number,)))
    }

    fn evaluate(&self, result: &mut Writer<Float64>) -> Result<()> {
        result.push_option(self.0.map(|(least, most)| most - least));
        Ok(())
    }
}

export!(function: Library);
