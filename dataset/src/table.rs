//! Parquet files as Arrow tables.

use std::fs::File;
use std::path::Path;

use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{ArrayRef, RecordBatch, RecordBatchReader};
use arrow_schema::DataType;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::arrow::{ArrowWriter, ProjectionMask};
use parquet::basic::Compression;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;

use crate::error::Result;
use crate::{DatasetError, durable};

/// Reads the `wanted` columns.
pub(crate) fn read(path: &Path, wanted: impl Fn(&str) -> bool) -> Result<RecordBatch> {
    let file = File::open(path).map_err(DatasetError::io(path))?;
    let decode = || -> std::result::Result<RecordBatch, Box<dyn std::error::Error>> {
        let builder = ParquetRecordBatchReaderBuilder::try_new(file)?;
        let columns = builder.schema().fields().iter().enumerate().filter(|(_, field)| wanted(field.name()));
        let mask = ProjectionMask::roots(builder.parquet_schema(), columns.map(|(index, _)| index));
        let reader = builder.with_projection(mask).with_batch_size(1 << 16).build()?;
        let schema = reader.schema();
        Ok(arrow_select::concat::concat_batches(&schema, &reader.collect::<std::result::Result<Vec<_>, _>>()?)?)
    };
    decode().map_err(|cause| DatasetError::damaged(path, cause))
}

/// Writes a table durably, with one entry of metadata if it is given, such as pandas's description of it.
pub(crate) fn write(path: &Path, columns: Vec<(String, ArrayRef)>, metadata: Option<(&str, String)>) -> Result<()> {
    let encode = || {
        let table =
            RecordBatch::try_from_iter_with_nullable(columns.into_iter().map(|(name, array)| (name, array, true)))?;
        let schema = table.schema().as_ref().clone().with_metadata(
            metadata
                .iter()
                .map(|(key, text)| (key.to_string(), text.clone()))
                .collect::<std::collections::HashMap<_, _>>(),
        );
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_dictionary_enabled(false)
            .set_key_value_metadata(metadata.map(|(key, text)| vec![KeyValue::new(key.into(), text)]));
        let mut writer = ArrowWriter::try_new(Vec::new(), schema.into(), Some(properties.build()))?;
        writer.write(&table)?;
        writer.into_inner()
    };
    durable::write(path, &encode().map_err(|cause| DatasetError::unsuitable(path, cause))?)
}

/// A column converted to `data_type`, with no gaps.
pub(crate) fn column(table: &RecordBatch, name: &str, data_type: &DataType, path: &Path) -> Result<ArrayRef> {
    let converted = table.column_by_name(name).and_then(|column| arrow_cast::cast(column, data_type).ok());
    converted
        .filter(|column| column.null_count() == 0)
        .ok_or_else(|| DatasetError::damaged(path, format!("column `{name}` is missing or invalid")))
}

/// A column of counts or indices.
pub(crate) fn indices(table: &RecordBatch, name: &str, path: &Path) -> Result<Vec<usize>> {
    let column = column(table, name, &DataType::UInt64, path)?;
    Ok(column.as_primitive::<UInt64Type>().values().iter().map(|&value| value as usize).collect())
}
