import { parquetMetadata, parquetReadObjects } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { InputError, messageOf } from "../base/errors.js";
import { type FileSource, inBatches, numbered, objectTable, type Table } from "./table.js";

const MAX_BYTES = 2 ** 30;

/** The file is held in memory, and unpacked one row group at a time. */
export async function openParquet(source: FileSource): Promise<Table> {
  const file = (await source.bytes(MAX_BYTES)).buffer;
  const guard = async <Result>(read: () => Result | Promise<Result>): Promise<Result> => {
    try {
      return await read();
    } catch (error) {
      throw new InputError(`${source.name} cannot be read as Parquet (${messageOf(error)}). Export it again.`);
    }
  };
  const metadata = await guard(() => parquetMetadata(file));
  return objectTable(source.name, "row", async function* () {
    let rowStart = 0;
    for (const { num_rows } of metadata.row_groups) {
      const rowEnd = rowStart + Number(num_rows);
      const rows = await guard(() => parquetReadObjects({ file, metadata, compressors, rowStart, rowEnd }));
      yield* inBatches(numbered(rows, rowStart));
      rowStart = rowEnd;
    }
  });
}
