//! A sheet as columns and rows of values.

use dee_model::value::Value;

use crate::sheets::Sheet;

#[derive(Clone, Debug, PartialEq)]
pub struct SheetTable {
    /// Its columns' names, the key's first.
    pub columns: Vec<String>,
    /// Its rows, each with a value or nil for every column.
    pub rows: Vec<Vec<Value>>,
}

impl From<&Sheet> for SheetTable {
    fn from(sheet: &Sheet) -> Self {
        let row = |(key, cells): &(Value, Vec<(String, Value)>)| {
            let cell =
                |column| cells.iter().find(|(name, _)| name == column).map_or(Value::Nil, |it| it.1.clone());
            [key.clone()].into_iter().chain(sheet.columns.values().map(cell)).collect()
        };
        let columns = [&sheet.key_column].into_iter().chain(sheet.columns.values()).cloned().collect();
        Self { columns, rows: sheet.rows.iter().map(row).collect() }
    }
}

impl SheetTable {
    /// Whether another has the same columns and values, in the same order.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let mut cells = self.rows.iter().flatten().zip(other.rows.iter().flatten());
        self.columns == other.columns
            && self.rows.len() == other.rows.len()
            && cells.all(|(a, b)| same_cell_value(a, b))
    }
}

/// Whether two cells have one value, be it a whole number or not.
pub fn same_cell_value(a: &Value, b: &Value) -> bool {
    a == b || a.number().is_some_and(|number| Some(number) == b.number())
}

pub(crate) fn spelling(value: &Value) -> String {
    match value {
        Value::Nil => String::new(),
        Value::Text(text) => text.clone(),
        other => other.to_json().to_string(),
    }
}
