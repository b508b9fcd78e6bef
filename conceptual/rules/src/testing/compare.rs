//! `t:equal` and `t:near`, whose failures show what was expected against what there was.

use dee_model::text;
use dee_model::value::{Key, Value};
use dee_script::{as_vector, describe};

use crate::state::RuleError;

/// The path to the first place where two values differ, and what each has there. Lua's 1 equals its 1.0,
/// a vector equals a list of its three numbers, and a `dee.text` equals what it reads as untranslated.
fn difference<'a>(actual: &'a Value, expected: &'a Value) -> Option<(String, &'a Value, &'a Value)> {
    let same = match (actual, expected) {
        (Value::Table(left), Value::Table(right)) => {
            return left.keys().chain(right.keys()).find_map(|key| {
                let at = |table: &'a dee_model::value::Table| table.get(key).unwrap_or(&Value::Nil);
                let (path, actual, expected) = difference(at(left), at(right))?;
                let step = match key {
                    Key::Text(name) => format!(".{name}"),
                    Key::Integer(index) => format!("[{index}]"),
                    Key::Entity(id) => format!("[entity #{id}]"),
                    Key::Boolean(boolean) => format!("[{boolean}]"),
                };
                Some((step + &path, actual, expected))
            });
        }
        (Value::Vector(vector), other) | (other, Value::Vector(vector)) => as_vector(other) == Some(*vector),
        (Value::Number(number), other) | (other, Value::Number(number)) => other.number() == Some(*number),
        (Value::Text(actual), Value::Text(expected)) => text::plain(actual) == text::plain(expected),
        _ => actual == expected,
    };
    (!same).then(|| (String::new(), actual, expected))
}

pub(super) fn equal(actual: &Value, expected: &Value) -> Result<(), RuleError> {
    let Some((path, inner_actual, inner_expected)) = difference(actual, expected) else { return Ok(()) };
    let versus = |actual, expected| format!("expected {}, but got {}", describe(expected), describe(actual));
    let detail = if path.is_empty() {
        String::new()
    } else {
        format!("; at {path}, {}", versus(inner_actual, inner_expected))
    };
    Err(RuleError(versus(actual, expected) + &detail))
}

pub(super) fn near(actual: &Value, expected: &Value, tolerance: &Value) -> Result<(), RuleError> {
    let tolerance = tolerance.number().ok_or("t:near needs a tolerance as its third argument")?;
    let numbers = actual.number().zip(expected.number()).map(|(a, b)| (a - b).abs());
    let distance =
        numbers.or_else(|| as_vector(actual).zip(as_vector(expected)).map(|(a, b)| (a - b).norm()));
    let versus = format!("expected {} within {tolerance}, but got {}", describe(expected), describe(actual));
    match distance {
        Some(distance) if distance <= tolerance => Ok(()),
        Some(distance) => Err(RuleError(format!("{versus}, which is {distance:.4} away"))),
        None => Err(RuleError(format!("{versus}; t:near takes two numbers or two vectors"))),
    }
}
