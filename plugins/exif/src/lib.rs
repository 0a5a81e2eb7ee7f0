//! Whole image files in, their metadata out.
#![forbid(unsafe_code)]

mod directories;

use std::io::{BufReader, Read};

use directories::DIRECTORIES;
use exif::{In, Tag};
use sluiceway::*;

/// The crate holds all of a TIFF in memory, so a larger one would end the step in place of its row.
const MOST_READ: u64 = 64 << 20;

struct Exif {
    name: String,
    files: Need<LentFile>,
    directories: Vec<Made<Type>>,
    latitude: Made<Float64>,
    longitude: Made<Float64>,
}

impl Step for Exif {
    fn describe(plugin: &mut Description) {
        plugin.category(&["Media"]);
        plugin.property(Property::column("column").help("The column of whole files. By default, the first there is."));
    }

    fn configure(setup: &mut Setup) -> Result<Self> {
        let chosen: Option<String> = setup.property("column")?;
        let field = match chosen {
            Some(name) => setup.field(Input::FIRST, &name).ok(),
            None => setup.fields(Input::FIRST).iter().find(|field| field.ty == Type::File),
        };
        let Some(name) = field.filter(|field| field.ty == Type::File).map(|field| field.name.clone()) else {
            let message = "This step needs a column of whole files. Read the images with `format: whole-file`.";
            return Err(Error::property("column", "no-file-column", message));
        };
        setup.mode(Mode::Stateless);
        Ok(Self {
            files: setup.need(&name, LentFile),
            directories: DIRECTORIES.iter().map(|directory| setup.make(directory.name, directory.ty())).collect(),
            latitude: setup.make("latitude", Float64),
            longitude: setup.make("longitude", Float64),
            name,
        })
    }
}

impl Transform for Exif {
    fn process(&mut self, batch: &Batch, reply: &mut Reply) -> Result<()> {
        reply.each_row(batch, |row, reply| {
            let Some(file) = row.get(self.files) else { return Ok(()) };
            let Some(metadata) = read(file).map_err(|error| error.column(&self.name))? else { return Ok(()) };
            for (directory, made) in DIRECTORIES.iter().zip(&self.directories) {
                directory.push(&metadata, reply.builder(*made));
            }
            reply.column(self.latitude).push_option(degrees(&metadata, Tag::GPSLatitude, Tag::GPSLatitudeRef));
            reply.column(self.longitude).push_option(degrees(&metadata, Tag::GPSLongitude, Tag::GPSLongitudeRef));
            Ok(())
        })
    }
}

/// `None` for a sound image that has no metadata.
fn read(file: files::Lent) -> Result<Option<exif::Exif>> {
    let file = file.open().map_err(|error| Error::row("unreadable-file", error))?;
    let size = file.facts()?.size;
    let read =
        exif::Reader::new().continue_on_error(true).read_from_container(&mut BufReader::new(file.take(MOST_READ)));
    // Cameras and editors often leave one bad entry among good ones, which are still worth having.
    let mut faults = Vec::new();
    let fault = match read.or_else(|error| error.distill_partial_result(|errors| faults = errors)) {
        Ok(metadata) if metadata.fields().len() > 0 || faults.is_empty() => return Ok(Some(metadata)),
        Ok(_) => faults.remove(0),
        Err(exif::Error::NotFound(_)) if size <= MOST_READ => return Ok(None),
        Err(error) => error,
    };
    Err(match fault {
        _ if size > MOST_READ => {
            Error::row("image-too-large", "No metadata was found in the first 64 MiB of the file.")
        }
        exif::Error::Io(error) => Error::row("unreadable-file", error),
        fault => {
            Error::row("broken-image", format_args!("The file is no sound JPEG, TIFF, PNG, WebP or HEIF: {fault}."))
        }
    })
}

/// Degrees, minutes and seconds as signed degrees: south and west are below zero.
fn degrees(metadata: &exif::Exif, tag: Tag, side: Tag) -> Option<f64> {
    let exif::Value::Rational(parts) = &metadata.get_field(tag, In::PRIMARY)?.value else { return None };
    let degrees = parts.iter().zip([3600.0, 60.0, 1.0]).map(|(part, unit)| part.to_f64() * unit).sum::<f64>() / 3600.0;
    let side = directories::text(&metadata.get_field(side, In::PRIMARY)?.value)?;
    (degrees.is_finite() && !parts.is_empty()).then_some(if side.starts_with(['S', 'W']) { -degrees } else { degrees })
}

export!(transform: Exif);
