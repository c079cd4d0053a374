//! msgpack, with NumPy arrays as `openpi_client.msgpack_numpy` packs them.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use rmp::decode::{read_array_len, read_map_len};
use rmpv::Value;
use serde::Deserialize;
use serde::de::IgnoredAny;

/// Of maps and lists within one another.
const DEEPEST: usize = 16;
const MOST_KEYS: u32 = 10_000;

/// A map's values by their keys, which may be text or bytes. Each stays packed until it is asked for.
pub struct Entries<'a>(pub BTreeMap<&'a str, &'a [u8]>);

/// Splits off the first value.
fn take<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8]> {
    let all = *bytes;
    let mut reader = rmp_serde::Deserializer::new(&mut *bytes);
    reader.set_max_depth(DEEPEST);
    IgnoredAny::deserialize(&mut reader)
        .ok()
        .context("the message is not msgpack, or is nested too deeply")?;
    Ok(&all[..all.len() - bytes.len()])
}

impl<'a> Entries<'a> {
    pub fn of(mut bytes: &'a [u8]) -> Result<Self> {
        let Ok(count) = read_map_len(&mut bytes) else {
            bail!("the message must be a map in msgpack")
        };
        let mut entries = BTreeMap::new();
        for number in 0..count {
            ensure!(number < MOST_KEYS, "the message is past the limit of {MOST_KEYS} keys");
            let (key, value) = (take(&mut bytes)?, take(&mut bytes)?);
            entries.extend(rmp_serde::from_slice(key).ok().map(|key: &str| (key, value)));
        }
        Ok(Self(entries))
    }

    /// Nothing if the key is missing, or its value is of another type.
    pub fn get<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        rmp_serde::from_slice(self.0.get(key)?).ok()
    }

    /// The same for a number, which may be one of NumPy's.
    pub fn number<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        number(self.0.get(key)?)
    }
}

fn number<'a, T: Deserialize<'a>>(packed: &'a [u8]) -> Option<T> {
    rmp_serde::from_slice(packed).ok().or_else(|| Entries::of(packed).ok()?.get("data"))
}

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
        ensure!(
            shape.iter().try_fold(1, |count: usize, &side| count.checked_mul(side))
                == Some(values.len()),
            "its data do not fill its shape"
        );
        Ok(Self { shape, values, is_bytes: dtype == "|u1" })
    }

    fn of_list(count: usize, mut items: &[u8]) -> Result<Self> {
        let (mut inner, mut values) = (None, Vec::new());
        for _ in 0..count {
            let row = Self::read(take(&mut items)?)?;
            ensure!(
                *inner.get_or_insert_with(|| row.shape.clone()) == row.shape,
                "its rows differ in length"
            );
            values.extend(row.values);
        }
        Ok(Self {
            shape: [vec![count], inner.unwrap_or_default()].concat(),
            values,
            is_bytes: false,
        })
    }
}
