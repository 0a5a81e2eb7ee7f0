//! A struct column for each directory: the usual tags as typed fields, and the rest as text in `other`.

use exif::{Context, In, Tag, Value};
use sluiceway::{Builder, Field, Float64, Int64, Text, TimeUnit, Timestamp, Type};

/// Longer values are maker notes, colour tables and the like, which mean nothing as text.
const LONGEST_SHOWN: usize = 256;

#[derive(Clone, Copy)]
enum As {
    Text,
    Whole,
    Float,
    Time,
}

pub struct Directory {
    pub name: &'static str,
    image: In,
    context: Context,
    tags: &'static [(&'static str, Tag, As)],
}

pub const DIRECTORIES: [Directory; 5] = [
    Directory {
        name: "image",
        image: In::PRIMARY,
        context: Context::Tiff,
        tags: &[
            ("make", Tag::Make, As::Text),
            ("model", Tag::Model, As::Text),
            ("orientation", Tag::Orientation, As::Whole),
            ("modified", Tag::DateTime, As::Time),
            ("width", Tag::ImageWidth, As::Whole),
            ("height", Tag::ImageLength, As::Whole),
            ("description", Tag::ImageDescription, As::Text),
            ("software", Tag::Software, As::Text),
            ("artist", Tag::Artist, As::Text),
            ("copyright", Tag::Copyright, As::Text),
        ],
    },
    Directory {
        name: "exif",
        image: In::PRIMARY,
        context: Context::Exif,
        tags: &[
            ("taken", Tag::DateTimeOriginal, As::Time),
            ("taken_offset", Tag::OffsetTimeOriginal, As::Text),
            ("digitized", Tag::DateTimeDigitized, As::Time),
            ("exposure_time", Tag::ExposureTime, As::Float),
            ("f_number", Tag::FNumber, As::Float),
            ("iso", Tag::PhotographicSensitivity, As::Whole),
            ("focal_length", Tag::FocalLength, As::Float),
            ("flash", Tag::Flash, As::Whole),
            ("lens", Tag::LensModel, As::Text),
            ("width", Tag::PixelXDimension, As::Whole),
            ("height", Tag::PixelYDimension, As::Whole),
        ],
    },
    Directory {
        name: "gps",
        image: In::PRIMARY,
        context: Context::Gps,
        tags: &[
            ("altitude", Tag::GPSAltitude, As::Float),
            ("altitude_ref", Tag::GPSAltitudeRef, As::Whole),
            ("direction", Tag::GPSImgDirection, As::Float),
            ("date", Tag::GPSDateStamp, As::Text),
            ("datum", Tag::GPSMapDatum, As::Text),
        ],
    },
    Directory {
        name: "interop",
        image: In::PRIMARY,
        context: Context::Interop,
        tags: &[("index", Tag::InteroperabilityIndex, As::Text)],
    },
    Directory {
        name: "thumbnail",
        image: In::THUMBNAIL,
        context: Context::Tiff,
        tags: &[("compression", Tag::Compression, As::Whole), ("bytes", Tag::JPEGInterchangeFormatLength, As::Whole)],
    },
];

impl Directory {
    pub fn ty(&self) -> Type {
        let typed = self.tags.iter().map(|(name, _, read_as)| match read_as {
            As::Text => Field::new(name, Text),
            As::Whole => Field::new(name, Int64),
            As::Float => Field::new(name, Float64),
            As::Time => Field::new(name, Timestamp { unit: TimeUnit::Second, zone: None }),
        });
        let other = Field::new("other", Type::Map(Type::Text.into(), Type::Text.into()));
        Type::Struct(typed.chain([other]).collect())
    }

    /// Adds a row to the directory's column, which is null when the image has no such directory.
    pub fn push(&self, metadata: &exif::Exif, column: &mut Builder) {
        let mut fields: Vec<_> = metadata
            .fields()
            .filter(|field| field.ifd_num == self.image && field.tag.context() == self.context)
            .collect();
        if fields.is_empty() {
            return column.push_null();
        }
        // A tag can be in a directory twice, but a key is in a map once.
        fields.sort_by_key(|field| field.tag.number());
        fields.dedup_by_key(|field| field.tag);
        let (other, typed) = column.children().split_last_mut().expect("`other` is always there");
        for field in fields {
            let known = self.tags.iter().zip(&mut *typed).find(|((_, tag, _), _)| *tag == field.tag);
            if known.and_then(|((_, _, read_as), builder)| push_typed(*read_as, &field.value, builder)).is_none() {
                push_other(field, metadata, other);
            }
        }
        other.end_row();
        column.end_row();
    }
}

/// `None` when the value is not of that type, as with a date of all zeros.
fn push_typed(read_as: As, value: &Value, builder: &mut Builder) -> Option<()> {
    match read_as {
        As::Text => builder.typed::<Text>().push(&text(value)?),
        As::Whole => builder.typed::<Int64>().push(value.get_uint(0)?.into()),
        As::Float => builder.typed::<Float64>().push(float(value)?),
        As::Time => builder.typed::<Timestamp>().push(seconds(value)?),
    }
    Some(())
}

fn push_other(field: &exif::Field, metadata: &exif::Exif, map: &mut Builder) {
    let shown = match &field.value {
        Value::Undefined(bytes, _) | Value::Byte(bytes) if bytes.len() > LONGEST_SHOWN => return,
        value => text(value).unwrap_or_else(|| field.display_value().with_unit(metadata).to_string()),
    };
    let [names, values] = map.children() else { unreachable!("a map has keys and values") };
    names.typed::<Text>().push_with(|name| match field.tag.description() {
        Some(_) => write!(name, "{}", field.tag),
        None => write!(name, "{:#06x}", field.tag.number()),
    });
    values.typed::<Text>().push(&shown);
}

pub fn text(value: &Value) -> Option<String> {
    let Value::Ascii(lines) = value else { return None };
    let bytes = lines.first()?.trim_ascii_end();
    // The standard says ASCII. What is not UTF-8 either is most often Latin-1.
    Some(str::from_utf8(bytes).map_or_else(|_| bytes.iter().copied().map(char::from).collect(), String::from))
}

fn float(value: &Value) -> Option<f64> {
    let float = match value {
        Value::Rational(parts) => parts.first()?.to_f64(),
        Value::SRational(parts) => parts.first()?.to_f64(),
        whole => whole.get_uint(0)?.into(),
    };
    float.is_finite().then_some(float)
}

/// Seconds since 1970 on the camera's own clock.
fn seconds(value: &Value) -> Option<i64> {
    let written = exif::DateTime::from_ascii(text(value)?.as_bytes()).ok()?;
    let date = time::Date::from_calendar_date(written.year.into(), written.month.try_into().ok()?, written.day).ok()?;
    Some(date.with_hms(written.hour, written.minute, written.second).ok()?.assume_utc().unix_timestamp())
}
