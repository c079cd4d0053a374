//! msgpack, with NumPy arrays as `openpi_client.msgpack_numpy` packs them.

use anyhow::{Context, Result, bail, ensure};
use rmpv::Value;

/// As rmpv counts it, which is twice for each map or list.
const DEEPEST: usize = 32;

pub fn decode(bytes: &[u8]) -> Result<Value> {
    let value = rmpv::decode::read_value_with_max_depth(&mut &*bytes, DEEPEST)
        .context("the message is not msgpack, or is nested too deeply")?;
    ensure!(value.is_map(), "the message must be a map");
    Ok(value)
}

pub fn encode(value: &Value) -> tungstenite::Message {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, value).expect("writing to memory");
    tungstenite::Message::binary(bytes)
}

pub fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    Value::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
}

/// A key may be text or bytes.
pub fn entry<'a>(map: &'a Value, key: &str) -> Option<&'a Value> {
    map.as_map()?.iter().find(|(own, _)| own.as_slice() == Some(key.as_bytes())).map(|(_, value)| value)
}

pub fn from_json(value: &serde_json::Value) -> Value {
    match value {
        serde_json::Value::Null => Value::Nil,
        serde_json::Value::Bool(truth) => (*truth).into(),
        serde_json::Value::Number(number) => {
            number.as_u64().map_or(number.as_f64().unwrap_or_default().into(), Into::into)
        }
        serde_json::Value::String(text) => text.as_str().into(),
        serde_json::Value::Array(items) => Value::Array(items.iter().map(from_json).collect()),
        serde_json::Value::Object(entries) => map(entries.iter().map(|(key, value)| (&**key, from_json(value)))),
    }
}

/// What JSON has no form for becomes null.
pub fn to_json(value: &Value) -> serde_json::Value {
    match value {
        Value::Boolean(truth) => (*truth).into(),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(to_json).collect(),
        Value::Map(entries) => {
            entries.iter().filter_map(|(key, value)| Some((key.as_str()?, to_json(value)))).collect()
        }
        other => other.as_u64().map_or(other.as_f64().into(), Into::into),
    }
}

fn packed(dtype: &str, shape: &[usize], data: Vec<u8>) -> Value {
    let shape = Value::Array(shape.iter().map(|&side| side.into()).collect());
    let entries =
        [("__ndarray__", true.into()), ("data", Value::Binary(data)), ("dtype", dtype.into()), ("shape", shape)];
    Value::Map(entries.map(|(key, value)| (Value::Binary(key.into()), value)).into())
}

pub fn floats(shape: &[usize], values: &[f32]) -> Value {
    packed("<f4", shape, values.iter().flat_map(|it| it.to_le_bytes()).collect())
}

pub fn bytes(shape: &[usize], values: Vec<u8>) -> Value {
    packed("|u1", shape, values)
}

/// Finite numbers in row order, from an array or from nested lists.
pub struct Array {
    pub shape: Vec<usize>,
    pub values: Vec<f32>,
    pub is_bytes: bool,
}

impl Array {
    pub fn read(value: &Value) -> Result<Self> {
        let array = if entry(value, "__ndarray__").is_some() { Self::unpack(value)? } else { Self::of_lists(value)? };
        ensure!(array.values.iter().all(|it| it.is_finite()), "it holds a NaN or an infinity");
        Ok(array)
    }

    fn unpack(value: &Value) -> Result<Self> {
        fn each<const N: usize>(data: &[u8], read: impl Fn([u8; N]) -> f32) -> Vec<f32> {
            data.as_chunks().0.iter().map(|&bytes| read(bytes)).collect()
        }
        let parts = || {
            let shape = entry(value, "shape")?.as_array()?.iter().map(|side| usize::try_from(side.as_u64()?).ok());
            Some((
                entry(value, "dtype")?.as_str()?,
                shape.collect::<Option<Vec<_>>>()?,
                entry(value, "data")?.as_slice()?,
            ))
        };
        let (dtype, shape, data) = parts().context("an array needs `dtype`, `shape` and `data`")?;
        let values = match dtype {
            "<f4" => each(data, f32::from_le_bytes),
            "<f8" => each(data, |it| f64::from_le_bytes(it) as f32),
            "<i4" => each(data, |it| i32::from_le_bytes(it) as f32),
            "<i8" => each(data, |it| i64::from_le_bytes(it) as f32),
            "|u1" | "|b1" => each(data, |[it]| it.into()),
            _ => bail!("its dtype must be float32, float64, int32, int64, uint8 or bool"),
        };
        ensure!(
            shape.iter().try_fold(1, |count: usize, &side| count.checked_mul(side)) == Some(values.len()),
            "its data do not fill its shape"
        );
        Ok(Self { shape, values, is_bytes: dtype == "|u1" })
    }

    fn of_lists(value: &Value) -> Result<Self> {
        let Some(items) = value.as_array() else {
            let number = entry(value, "data").unwrap_or(value).as_f64().context("it must be an array of numbers")?;
            return Ok(Self { shape: Vec::new(), values: vec![number as f32], is_bytes: false });
        };
        let (mut inner, mut values) = (None, Vec::new());
        for item in items {
            let row = Self::read(item)?;
            ensure!(*inner.get_or_insert_with(|| row.shape.clone()) == row.shape, "its rows differ in length");
            values.extend(row.values);
        }
        Ok(Self { shape: [vec![items.len()], inner.unwrap_or_default()].concat(), values, is_bytes: false })
    }
}
