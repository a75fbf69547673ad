import { text as wholeText } from "node:stream/consumers";
import { at } from "../../base/errors.js";
import { type DataFile, openData } from "../../data/open.js";
import type { Spellings } from "../../data/profile.js";
import { openFile, readText } from "../../node/read.js";
import { isObject, memberOf, parseJson } from "../../schema/json.js";
import { type Questions, renderQuestions } from "../../schema/question.js";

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

/** A file of a request's `questions`, or of a whole request. */
export async function readQuestions(path: string): Promise<Questions> {
  const text = await wholeText(readText(path));
  return at(path, () => {
    const json = parseJson(text);
    const inner = isObject(json) ? memberOf(json, "questions") : undefined;
    const questions = (isObject(inner) && typeof memberOf(inner, "type") !== "string" ? inner : json) as Questions;
    renderQuestions(questions);
    return questions;
  });
}
