//! Parquet files as Arrow tables.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{Array, ArrayRef, Int64Array, RecordBatch, RecordBatchReader};
use arrow_schema::DataType;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::arrow::{ArrowWriter, ProjectionMask};
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use serde_json::Value;
use sha2::{Digest, Sha256};
use showhow_base::durable;
use showhow_base::hash::short_hash;

use crate::error::{DatasetError, Result};

/// A file of ours names its writer so, and then gives its checksum. A tool that edits the file puts
/// its own name there.
const WRITER: &str = "showhow with checksum ";
/// The checksum is the start of the SHA-256 of the whole file with this in its place.
const BLANK: &str = "0000000000000000";

/// Puts the right checksum into the bytes of a file of ours, and says whether it was there already.
fn seal(bytes: &mut [u8]) -> Option<bool> {
    let start =
        bytes.windows(WRITER.len()).rposition(|window| window == WRITER.as_bytes())? + WRITER.len();
    let place = start..start + BLANK.len();
    let stated = bytes.get(place.clone())?.to_vec();
    bytes[place.clone()].copy_from_slice(BLANK.as_bytes());
    let checksum = short_hash(Sha256::new_with_prefix(&*bytes));
    bytes[place].copy_from_slice(checksum.as_bytes());
    Some(stated == checksum.as_bytes())
}

/// Reads the `wanted` columns.
pub(crate) fn read(path: &Path, wanted: impl Fn(&str) -> bool) -> Result<RecordBatch> {
    let file = File::open(path).map_err(DatasetError::io(path))?;
    decode(file, path, wanted).map_err(|cause| {
        let cause = cause.to_string();
        if cause.contains("Disabled feature") {
            let cause = format!("its compression is not snappy, zstd, gzip or lz4 ({cause})");
            DatasetError::unsuitable(path, cause)
        } else {
            DatasetError::damaged(path, cause)
        }
    })
}

fn decode(
    file: File,
    path: &Path,
    wanted: impl Fn(&str) -> bool,
) -> Result<RecordBatch, Box<dyn std::error::Error>> {
    // Only a file of ours has a checksum.
    let builder = ParquetRecordBatchReaderBuilder::try_new(file)?;
    let created_by = builder.metadata().file_metadata().created_by();
    let is_ours = created_by.is_some_and(|writer| writer.starts_with(WRITER));
    if is_ours && seal(&mut std::fs::read(path)?) != Some(true) {
        return Err("its checksum is wrong".into());
    }

    // Read the wanted columns in batches, and join those.
    let fields = builder.schema().fields().iter().enumerate();
    let columns = fields.filter(|(_, field)| wanted(field.name())).map(|(index, _)| index);
    let mask = ProjectionMask::roots(builder.parquet_schema(), columns);
    let reader = builder.with_projection(mask).with_batch_size(1 << 16).build()?;
    let schema = reader.schema();
    let batches = reader.collect::<Result<Vec<_>, _>>()?;
    Ok(arrow_select::concat::concat_batches(&schema, &batches)?)
}

/// Writes a table durably, with one entry of metadata if it is given, such as pandas's description
/// of it.
pub(crate) fn write(
    path: &Path,
    columns: Vec<(String, ArrayRef)>,
    metadata: Option<(&str, String)>,
) -> Result<()> {
    let mut bytes =
        encode(columns, metadata).map_err(|cause| DatasetError::unsuitable(path, cause))?;
    seal(&mut bytes);
    Ok(durable::write(path, &bytes)?)
}

/// Gives the bytes of a Parquet file whose checksum is still blank.
fn encode(
    columns: Vec<(String, ArrayRef)>,
    metadata: Option<(&str, String)>,
) -> Result<Vec<u8>, ParquetError> {
    let nullable = columns.into_iter().map(|(name, array)| (name, array, true));
    let table = RecordBatch::try_from_iter_with_nullable(nullable)?;

    // The metadata stands both in Arrow's schema and among Parquet's own keys.
    let entries = metadata.iter().map(|(key, text)| (key.to_string(), text.clone()));
    let schema = table.schema().as_ref().clone().with_metadata(entries.collect::<HashMap<_, _>>());
    let key_values = metadata.map(|(key, text)| vec![KeyValue::new(key.into(), text)]);
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_created_by(format!("{WRITER}{BLANK}"))
        .set_dictionary_enabled(false)
        .set_key_value_metadata(key_values);

    let mut writer = ArrowWriter::try_new(Vec::new(), schema.into(), Some(properties.build()))?;
    writer.write(&table)?;
    writer.into_inner()
}

/// Makes a column of counts or indices.
pub(crate) fn integers(values: impl IntoIterator<Item = usize>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(values.into_iter().map(|value| value as i64)))
}

/// Reads a column converted to `data_type`, with no gaps.
pub(crate) fn column(
    table: &RecordBatch,
    name: &str,
    data_type: &DataType,
    path: &Path,
) -> Result<ArrayRef> {
    let converted =
        table.column_by_name(name).and_then(|column| arrow_cast::cast(column, data_type).ok());
    converted.filter(|column| column.null_count() == 0).ok_or_else(|| {
        DatasetError::damaged(path, format!("column `{name}` is missing or invalid"))
    })
}

/// Reads a column of counts or indices.
pub(crate) fn indices(table: &RecordBatch, name: &str, path: &Path) -> Result<Vec<usize>> {
    let column = column(table, name, &DataType::UInt64, path)?;
    Ok(column.as_primitive::<UInt64Type>().values().iter().map(|&value| value as usize).collect())
}

/// Gives one cell as JSON. What JSON has no form for becomes text.
pub(crate) fn cell(column: &dyn Array, row: usize) -> Value {
    let text = || arrow_cast::display::array_value_to_string(column, row).unwrap_or_default();
    match column.data_type() {
        _ if column.is_null(row) => Value::Null,
        DataType::List(_) => {
            let items = column.as_list::<i32>().value(row);
            (0..items.len()).map(|at| cell(&items, at)).collect()
        }
        DataType::Struct(fields) => {
            let parts = fields.iter().zip(column.as_struct().columns());
            parts.map(|(field, part)| (field.name().as_str(), cell(part, row))).collect()
        }
        kind if kind.is_numeric() || *kind == DataType::Boolean => {
            text().parse().unwrap_or(Value::Null)
        }
        _ => text().into(),
    }
}
