//! msgpack, with NumPy arrays as `openpi_client.msgpack_numpy` packs them.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use rmp::decode::{read_array_len, read_map_len};
use rmpv::Value;
use serde::Deserialize;
use serde::de::IgnoredAny;

/// The deepest nesting of maps and lists within one another.
const MAX_DEPTH: usize = 16;
const MAX_KEYS: u32 = 10_000;

/// A map's values by their keys, which may be text or bytes. Each stays packed until it is asked
/// for.
pub struct Entries<'a>(pub BTreeMap<&'a str, &'a [u8]>);

/// Splits off the first value.
fn take<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8]> {
    let all = *bytes;
    let mut reader = rmp_serde::Deserializer::new(&mut *bytes);
    reader.set_max_depth(MAX_DEPTH);
    IgnoredAny::deserialize(&mut reader)
        .ok()
        .context("the message is not msgpack, or is nested too deeply")?;
    Ok(&all[..all.len() - bytes.len()])
}

impl<'a> Entries<'a> {
    /// Reads the keys of a packed map.
    pub fn of(mut bytes: &'a [u8]) -> Result<Self> {
        let Ok(count) = read_map_len(&mut bytes) else {
            bail!("the message must be a map in msgpack")
        };
        let mut entries = BTreeMap::new();
        for number in 0..count {
            ensure!(number < MAX_KEYS, "the message is past the limit of {MAX_KEYS} keys");
            let key = take(&mut bytes)?;
            let value = take(&mut bytes)?;
            if let Ok(key) = rmp_serde::from_slice::<&str>(key) {
                entries.insert(key, value);
            }
        }
        Ok(Self(entries))
    }

    /// Gives a key's value, or `None` if it is missing or of another type.
    pub fn get<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        rmp_serde::from_slice(self.0.get(key)?).ok()
    }

    /// Gives a key's value as a number, which may be one of NumPy's.
    pub fn number<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        number(self.0.get(key)?)
    }
}

fn number<'a, T: Deserialize<'a>>(packed: &'a [u8]) -> Option<T> {
    rmp_serde::from_slice(packed).ok().or_else(|| Entries::of(packed).ok()?.get("data"))
}

/// Packs a value as a binary message.
pub fn encode(value: &Value) -> tungstenite::Message {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, value).expect("writing to memory");
    tungstenite::Message::binary(bytes)
}

pub fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    Value::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
}

fn packed(dtype: &str, shape: &[usize], data: Vec<u8>) -> Value {
    let shape = Value::Array(shape.iter().map(|&side| side.into()).collect());
    let entries = [
        ("__ndarray__", true.into()),
        ("data", Value::Binary(data)),
        ("dtype", dtype.into()),
        ("shape", shape),
    ];
    Value::Map(entries.map(|(key, value)| (Value::Binary(key.into()), value)).into())
}

/// Packs an array of float32.
pub fn floats(shape: &[usize], values: &[f32]) -> Value {
    packed("<f4", shape, values.iter().flat_map(|it| it.to_le_bytes()).collect())
}

/// Packs an array of uint8.
pub fn bytes(shape: &[usize], values: Vec<u8>) -> Value {
    packed("|u1", shape, values)
}

/// Finite numbers in row order, from an array or from nested lists.
pub struct NumpyArray {
    pub shape: Vec<usize>,
    pub values: Vec<f32>,
    /// Whether the numbers came as uint8.
    pub is_bytes: bool,
}

impl NumpyArray {
    /// Reads a list, a single number or a NumPy array.
    pub fn read(packed: &[u8]) -> Result<Self> {
        let mut items = packed;
        let array = if let Ok(count) = read_array_len(&mut items) {
            Self::of_list(count as usize, items)?
        } else if let Some(number) = number::<f64>(packed) {
            Self { shape: Vec::new(), values: vec![number as f32], is_bytes: false }
        } else {
            Self::unpack(&Entries::of(packed).ok().context("it must be an array of numbers")?)?
        };
        ensure!(array.values.iter().all(|it| it.is_finite()), "it holds a NaN or an infinity");
        Ok(array)
    }

    fn unpack(entries: &Entries) -> Result<Self> {
        fn each<const N: usize>(data: &[u8], read: impl Fn([u8; N]) -> f32) -> Vec<f32> {
            data.as_chunks().0.iter().map(|&bytes| read(bytes)).collect()
        }
        let parts = || {
            Some((entries.get("dtype")?, entries.get::<Vec<usize>>("shape")?, entries.get("data")?))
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
        let count = shape.iter().try_fold(1, |count: usize, &side| count.checked_mul(side));
        ensure!(count == Some(values.len()), "its data do not fill its shape");
        Ok(Self { shape, values, is_bytes: dtype == "|u1" })
    }

    fn of_list(count: usize, mut items: &[u8]) -> Result<Self> {
        let mut row_shape = None;
        let mut values = Vec::new();
        for _ in 0..count {
            let row = Self::read(take(&mut items)?)?;
            let expected = row_shape.get_or_insert_with(|| row.shape.clone());
            ensure!(*expected == row.shape, "its rows differ in length");
            values.extend(row.values);
        }
        let shape = [vec![count], row_shape.unwrap_or_default()].concat();
        Ok(Self { shape, values, is_bytes: false })
    }
}
