//! Parquet files as Arrow tables.

use std::fs::File;
use std::path::Path;

use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchReader};
use arrow_schema::DataType;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::arrow::{ArrowWriter, ProjectionMask};
use parquet::basic::Compression;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use serde_json::Value;
use sha2::{Digest, Sha256};
use showhow_base::durable;

use crate::DatasetError;
use crate::error::Result;

/// A file of ours names its writer so, and then gives its checksum. A tool that edits the file puts its own name there.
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
    let checksum = format!("{:016x}", u64::from_be_bytes(*Sha256::digest(&bytes).first_chunk()?));
    bytes[place].copy_from_slice(checksum.as_bytes());
    Some(stated == checksum.as_bytes())
}

/// Reads the `wanted` columns.
pub(crate) fn read(path: &Path, wanted: impl Fn(&str) -> bool) -> Result<RecordBatch> {
    let file = File::open(path).map_err(DatasetError::io(path))?;
    let decode = || -> std::result::Result<RecordBatch, Box<dyn std::error::Error>> {
        let builder = ParquetRecordBatchReaderBuilder::try_new(file)?;
        let is_ours = builder
            .metadata()
            .file_metadata()
            .created_by()
            .is_some_and(|it| it.starts_with(WRITER));
        if is_ours && seal(&mut std::fs::read(path)?) != Some(true) {
            return Err("its checksum is wrong".into());
        }
        let columns =
            builder.schema().fields().iter().enumerate().filter(|(_, field)| wanted(field.name()));
        let mask = ProjectionMask::roots(builder.parquet_schema(), columns.map(|(index, _)| index));
        let reader = builder.with_projection(mask).with_batch_size(1 << 16).build()?;
        let schema = reader.schema();
        Ok(arrow_select::concat::concat_batches(
            &schema,
            &reader.collect::<std::result::Result<Vec<_>, _>>()?,
        )?)
    };
    decode().map_err(|cause| match cause.to_string() {
        cause if cause.contains("Disabled feature") => DatasetError::unsuitable(
            path,
            format!("its compression is not snappy, zstd, gzip or lz4 ({cause})"),
        ),
        cause => DatasetError::damaged(path, cause),
    })
}

/// Writes a table durably, with one entry of metadata if it is given, such as pandas's description of it.
pub(crate) fn write(
    path: &Path,
    columns: Vec<(String, ArrayRef)>,
    metadata: Option<(&str, String)>,
) -> Result<()> {
    let encode = || {
        let table = RecordBatch::try_from_iter_with_nullable(
            columns.into_iter().map(|(name, array)| (name, array, true)),
        )?;
        let schema = table.schema().as_ref().clone().with_metadata(
            metadata
                .iter()
                .map(|(key, text)| (key.to_string(), text.clone()))
                .collect::<std::collections::HashMap<_, _>>(),
        );
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_created_by(format!("{WRITER}{BLANK}"))
            .set_dictionary_enabled(false)
            .set_key_value_metadata(
                metadata.map(|(key, text)| vec![KeyValue::new(key.into(), text)]),
            );
        let mut writer = ArrowWriter::try_new(Vec::new(), schema.into(), Some(properties.build()))?;
        writer.write(&table)?;
        writer.into_inner()
    };
    let mut bytes = encode().map_err(|cause| DatasetError::unsuitable(path, cause))?;
    seal(&mut bytes);
    Ok(durable::write(path, &bytes)?)
}

/// A column converted to `data_type`, with no gaps.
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

/// A column of counts or indices.
pub(crate) fn indices(table: &RecordBatch, name: &str, path: &Path) -> Result<Vec<usize>> {
    let column = column(table, name, &DataType::UInt64, path)?;
    Ok(column.as_primitive::<UInt64Type>().values().iter().map(|&value| value as usize).collect())
}

/// One cell as JSON. What JSON has no form for becomes text.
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
