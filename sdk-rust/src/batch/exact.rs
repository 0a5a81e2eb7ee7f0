use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use crate::Error;

const MOST_DIGITS: u8 = 38;

/// The exact number `units / 10^scale`. Numbers compare by value, so 1.50 equals 1.5.
#[derive(Clone, Copy, Debug, Default)]
pub struct Exact {
    /// The digits, without the point.
    pub units: i128,
    /// How many of them are after the point, at most 38.
    pub scale: u8,
}

impl Exact {
    /// The units at another scale, rounded half away from zero. `None` above 38 digits.
    pub fn units_at(self, scale: u8) -> Option<i128> {
        let step = 10i128.checked_pow(scale.abs_diff(self.scale).into())?;
        let units = if scale >= self.scale {
            self.units.checked_mul(step)?
        } else {
            let rounds_away = (self.units % step).abs() >= step / 2;
            self.units / step + if rounds_away { self.units.signum() } else { 0 }
        };
        Self::checked(units, scale).map(|exact| exact.units)
    }

    /// The exact sum. `None` above 38 digits.
    pub fn checked_add(self, other: Self) -> Option<Self> {
        let scale = self.scale.max(other.scale);
        Self::checked(self.units_at(scale)?.checked_add(other.units_at(scale)?)?, scale)
    }

    /// The exact product. `None` above 38 digits.
    pub fn checked_mul(self, other: Self) -> Option<Self> {
        Self::checked(self.units.checked_mul(other.units)?, self.scale.checked_add(other.scale)?)
    }

    /// The nearest float.
    pub fn to_f64(self) -> f64 {
        // Dividing rounds once, and so is right, only while both sides are exact as floats.
        if self.units.unsigned_abs() < 1 << f64::MANTISSA_DIGITS && self.scale <= 22 {
            return self.units as f64 / 10i128.pow(self.scale.into()) as f64;
        }
        self.to_string().parse().expect("digits with a point are a float")
    }

    fn checked(units: i128, scale: u8) -> Option<Self> {
        (units.unsigned_abs() < 10u128.pow(MOST_DIGITS.into()) && scale <= MOST_DIGITS).then_some(Self { units, scale })
    }
}

impl From<i64> for Exact {
    fn from(whole: i64) -> Self {
        Self { units: whole.into(), scale: 0 }
    }
}

impl FromStr for Exact {
    type Err = Error;

    /// Reads digits with an optional sign and point, such as `-17.50`.
    fn from_str(text: &str) -> Result<Self, Error> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let units = format!("{whole}{fraction}").parse().ok().filter(|_| !fraction.starts_with(['+', '-']));
        let exact = units.zip(fraction.len().try_into().ok()).and_then(|(units, scale)| Self::checked(units, scale));
        exact.ok_or_else(|| Error::row("not-a-number", "The value is not a number of at most 38 digits."))
    }
}

impl fmt::Display for Exact {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let scale = usize::from(self.scale);
        let mut digits = format!("{:01$}", self.units.unsigned_abs(), scale + 1);
        if scale > 0 {
            digits.insert(digits.len() - scale, '.');
        }
        formatter.pad_integral(self.units >= 0, "", &digits)
    }
}

impl Ord for Exact {
    fn cmp(&self, other: &Self) -> Ordering {
        let scale = self.scale.max(other.scale);
        match (self.units_at(scale), other.units_at(scale)) {
            (Some(left), Some(right)) => left.cmp(&right),
            // The one that overflows at the other's scale is the further from zero.
            (None, _) => self.units.cmp(&0),
            (_, None) => 0.cmp(&other.units),
        }
    }
}

impl PartialOrd for Exact {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Exact {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Exact {}

#[cfg(test)]
mod tests {
    use super::Exact;

    fn exact(text: &str) -> Exact {
        text.parse().unwrap()
    }

    #[test]
    fn prints_what_it_read() {
        for text in ["0", "-0.05", "17.50", &"9".repeat(38), &format!("0.{}", "9".repeat(38))] {
            assert_eq!(exact(text).to_string(), text);
        }
    }

    #[test]
    fn refuses_what_is_no_number() {
        for text in ["", ".", "-", ".-5", "1.2.3", "1e3", &"1".repeat(39)] {
            assert!(text.parse::<Exact>().is_err(), "{text}");
        }
    }

    #[test]
    fn rounds_half_away_from_zero() {
        let rounded = ["1.005", "-1.005", "1.0049", "2"].map(|text| exact(text).units_at(2));
        assert_eq!(rounded, [Some(101), Some(-101), Some(100), Some(200)]);
    }

    #[test]
    fn computes_exactly_or_not_at_all() {
        assert_eq!(exact("0.1").checked_add(exact("0.20")), Some(exact("0.3")));
        assert_eq!(exact("1.5").checked_mul(exact("-0.25")), Some(exact("-0.375")));
        assert_eq!(exact(&"9".repeat(38)).checked_add(exact("1")), None);
        assert_eq!(exact("0.12345678901234567890123456").to_f64(), 0.123_456_789_012_345_68);
    }

    #[test]
    fn orders_across_scales_that_do_not_fit_together() {
        let (huge, tiny) = (exact(&"9".repeat(38)), exact("0.001"));
        assert!(huge > tiny && tiny < huge && Exact { units: -huge.units, ..huge } < tiny);
    }
}
