use crate::batch::wire::Encoder;
use crate::{Batch, Builder, Chosen, Error, Made, Map, Output, Result, Row, Scalar, Styled, Value, Writer};

/// How a cell is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Worth a look.
    Info = 1,
    /// Right.
    Success,
    /// Doubtful.
    Warning,
    /// Wrong.
    Error,
}

/// What a call makes of its rows: values, chosen rows, styles and rejections.
#[derive(Debug)]
pub struct Reply {
    outputs: Vec<Output>,
    errors: Vec<Value>,
    /// Room for the next reply: as much as the last one took.
    size: usize,
}

pub(crate) fn row_error(row: usize, Error(details): Error) -> Map {
    let error = Map::new().with("row", row).with("code", details.code).with("message", details.message);
    error.maybe("column", details.column)
}

impl Reply {
    pub(crate) fn new(outputs: Vec<Output>) -> Self {
        Self { outputs, errors: Vec::new(), size: 0 }
    }

    /// A made column. Push a value or a null for every row of its output, rejected rows too.
    #[inline]
    pub fn column<T: Scalar>(&mut self, made: Made<T>) -> Writer<'_, T> {
        Writer::new(self.builder(made))
    }

    /// A made column of any type, nested ones too.
    #[inline]
    pub fn builder<T>(&mut self, made: Made<T>) -> &mut Builder {
        &mut self.outputs[made.output].builders[made.index]
    }

    /// Adds one value to a made column.
    #[inline]
    pub fn push<T: Scalar>(&mut self, made: Made<T>, value: T::Value<'_>) {
        self.column(made).push(value);
    }

    /// Adds a row that carries row `from` of the batch. Returns its place in the output.
    #[inline]
    pub fn add(&mut self, output: Chosen, from: usize) -> usize {
        let selection = self.outputs[output.0].selection.get_or_insert_default();
        selection.push(from as u32);
        selection.len() - 1
    }

    /// Styles the cell in this row of the output.
    pub fn style(&mut self, column: Styled, row: usize, style: Style) {
        let (_, cells) = &mut self.outputs[column.output].styles[column.index];
        cells.resize(cells.len().max(row + 1), 0);
        cells[row] = style as u8;
    }

    /// Sends a row of the batch to the `errors` port.
    pub fn reject(&mut self, row: usize, error: Error) {
        self.errors.push(row_error(row, error).into());
    }

    /// The row form: calls `work` for each row. A made column that it pushes nothing to is null. An
    /// [`Error::row`] takes back what it made for that row and rejects it; other errors end the call.
    pub fn each_row<'a>(
        &mut self,
        batch: &'a Batch,
        mut work: impl FnMut(Row<'a>, &mut Self) -> Result<()>,
    ) -> Result<()> {
        let mut settled = vec![0; self.outputs.len()];
        for row in batch.rows() {
            if let Err(error) = work(row, self) {
                self.take_back(&settled, row.index(), error)?;
            }
            for (output, settled) in self.outputs.iter_mut().zip(&mut settled) {
                *settled = if output.matched.is_some() { row.index() + 1 } else { output.rows() };
                output.builders.iter_mut().for_each(|builder| builder.pad(*settled));
            }
        }
        Ok(())
    }

    #[cold]
    fn take_back(&mut self, settled: &[usize], row: usize, error: Error) -> Result<()> {
        if !error.is_row() {
            return Err(error);
        }
        for (output, &rows) in self.outputs.iter_mut().zip(settled) {
            output.builders.iter_mut().for_each(|builder| builder.truncate(rows));
            output.selection.iter_mut().for_each(|selection| selection.truncate(rows));
            output.styles.iter_mut().for_each(|(_, cells)| cells.truncate(rows));
        }
        self.reject(row, error);
        Ok(())
    }

    pub(crate) fn begin(&mut self, batch: Option<&Batch>) {
        self.outputs.iter_mut().for_each(|output| output.begin(batch));
        self.errors.clear();
    }

    pub(crate) fn encode(&mut self) -> Result<Vec<u8>> {
        let mut encoder = Encoder::with_capacity(self.size + self.size / 8);
        let has_content =
            |output: &&mut Output| output.rows() > 0 || output.builders.iter().any(|made| !made.is_empty());
        let outputs: Vec<_> = self.outputs.iter_mut().filter(has_content).collect();
        encoder.map(2);
        encoder.entry("errors", std::mem::take(&mut self.errors));
        encoder.value("outputs");
        encoder.list(outputs.len());
        for output in outputs {
            output.encode(&mut encoder)?;
        }
        self.size = encoder.bytes.len();
        Ok(encoder.bytes)
    }
}
