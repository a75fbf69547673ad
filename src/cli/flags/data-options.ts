import type { DataFile } from "../../data/open.js";
import { openData } from "../../data/open.js";
import type { Spellings } from "../../data/profile.js";
import { openFile } from "../../node/read.js";

export interface DataFlags extends Spellings {
  sheet?: string;
  encoding?: string;
  na?: readonly string[];
}

/** `wanted` names columns that the files' headers should have. */
export async function openFiles(
  paths: readonly string[],
  wanted: readonly string[],
  { sheet, encoding }: DataFlags,
  verbatim = false,
): Promise<DataFile[]> {
  const files: DataFile[] = [];
  for (const path of paths) files.push(await openData(await openFile(path, encoding), { wanted, sheet, verbatim }));
  return files;
}
