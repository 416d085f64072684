//! A solver's parameters are the fields of its type. Their names, meanings, defaults and ranges are
//! declared there once, and read here through the type's JSON Schema.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::problems::nearest;

/// One setting of a solver.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// Its key.
    pub name: String,
    /// What it does.
    pub meaning: String,
    /// Its value when none is given.
    pub default: Value,
    /// The lowest value allowed.
    pub min: Option<f64>,
    /// The highest value allowed.
    pub max: Option<f64>,
    /// The values allowed, if it is an enumeration; otherwise empty.
    pub values: Vec<String>,
}

/// A solver or parameter that was asked for and cannot be had.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}; {}", self.describe_cause(), self.describe_remedy())]
pub enum SetupError {
    /// The problem has no solver of this name.
    UnknownSolver {
        /// The name asked for.
        name: String,
        /// What to ask for instead.
        hint: String,
    },
    /// The solver has no parameter of this name.
    UnknownParameter {
        /// The name asked for.
        name: String,
        /// What to ask for instead.
        hint: String,
    },
    /// The value is of the wrong type, or out of range.
    BadValue {
        /// The parameter.
        name: String,
        /// The value asked for.
        value: String,
        /// The values that it takes.
        allowed: String,
    },
}

impl SetupError {
    pub(crate) fn describe_cause(&self) -> String {
        match self {
            Self::UnknownSolver { name, .. } => format!("no solver `{name}` for this problem"),
            Self::UnknownParameter { name, .. } => format!("this solver has no parameter `{name}`"),
            Self::BadValue { name, value, .. } => format!("parameter `{name}` cannot be `{value}`"),
        }
    }

    pub(crate) fn describe_remedy(&self) -> String {
        match self {
            Self::UnknownSolver { hint, .. } | Self::UnknownParameter { hint, .. } => hint.clone(),
            Self::BadValue { allowed, .. } => format!("give {allowed}"),
        }
    }
}

impl Parameter {
    pub(super) fn all_of<S: JsonSchema>() -> Vec<Self> {
        let schema = schemars::schema_for!(S);
        let fields = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
        let describe = |(name, field): (&String, &Value)| Self {
            name: name.clone(),
            meaning: field["description"].as_str().unwrap_or_default().replace('\n', " "),
            default: field["default"].clone(),
            min: field["minimum"].as_f64(),
            max: field["maximum"].as_f64(),
            values: list_enum_values(field, schema.as_value()),
        };
        fields.map(describe).collect()
    }

    /// The values that it takes, in words.
    pub fn allowed(&self) -> String {
        let kind = match &self.default {
            Value::Bool(_) => "true or false",
            Value::Number(number) if number.is_f64() => "a number",
            Value::Number(_) => "a whole number",
            _ if self.values.is_empty() => "text",
            _ => return self.values.join(" or "),
        };
        match (self.min, self.max) {
            (Some(min), Some(max)) => format!("{kind} from {min} to {max}"),
            (Some(min), None) => format!("{kind} from {min}"),
            _ => kind.to_owned(),
        }
    }

    fn parse(&self, text: &str) -> Option<Value> {
        let range = self.min.unwrap_or(f64::MIN)..=self.max.unwrap_or(f64::MAX);
        let value = match &self.default {
            Value::Bool(_) => text.to_lowercase().parse::<bool>().ok()?.into(),
            Value::Number(number) if number.is_f64() => text.parse::<f64>().ok()?.into(),
            Value::Number(_) => Value::from(text.parse::<u64>().ok()?),
            _ => return Some(text.into()),
        };
        (value.is_boolean() || range.contains(&value.as_f64()?)).then_some(value)
    }
}

/// The strings that `schema` enumerates. Its references are resolved in `root`.
fn list_enum_values(schema: &Value, root: &Value) -> Vec<String> {
    let list_elements = |key: &str| schema[key].as_array().into_iter().flatten();
    let target = schema["$ref"].as_str().and_then(|path| root.pointer(path.strip_prefix('#')?));
    let subschemas = list_elements("oneOf").chain(list_elements("anyOf")).chain(target);
    let constants = list_elements("enum").chain([&schema["const"]]).filter_map(Value::as_str);
    let nested = subschemas.flat_map(|subschema| list_enum_values(subschema, root));
    constants.map(str::to_owned).chain(nested).collect()
}

/// A solver with the `given` keys and values, and defaults for the rest.
pub(crate) fn configure<S: JsonSchema + DeserializeOwned>(
    given: &[(String, String)],
) -> Result<S, SetupError> {
    let known = if given.is_empty() { Vec::new() } else { Parameter::all_of::<S>() };
    let mut fields = Map::new();
    for (name, text) in given {
        let Some(parameter) = known.iter().find(|parameter| parameter.name == *name) else {
            let hint = hint(name, known.iter().map(|parameter| parameter.name.as_str()).collect());
            return Err(SetupError::UnknownParameter { name: name.clone(), hint });
        };
        let bad = || SetupError::BadValue {
            name: name.clone(),
            value: text.clone(),
            allowed: parameter.allowed(),
        };
        fields.insert(name.clone(), parameter.parse(text.trim()).ok_or_else(bad)?);
    }
    serde_path_to_error::deserialize(Value::Object(fields.clone())).map_err(|error| {
        let name = error.path().to_string();
        let value = fields.get(&name).map(Value::to_string).unwrap_or_default();
        SetupError::BadValue { name, value, allowed: format!("another value ({})", error.inner()) }
    })
}

/// What to say to someone who asked for `name`, which is not among the `known` ones.
pub(super) fn hint(name: &str, known: Vec<&str>) -> String {
    match nearest(name, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if known.is_empty() => "it takes none".to_owned(),
        None => format!("choose from {}", known.join(", ")),
    }
}
