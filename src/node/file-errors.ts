import { InputError, locate, messageOf } from "../base/errors.js";

const EXPLANATIONS = new Map([
  ["ENOENT", "there is no such file. Check the path."],
  ["EISDIR", "this is a folder. Give the path of a file."],
  ["ENOTDIR", "a part of this path is a file, not a folder. Check the path."],
  ["EEXIST", "a part of this path is a file, not a folder. Check the path."],
  ["EACCES", "permission is denied. Check who may use it."],
  ["EROFS", "the disk is read-only. Write somewhere else."],
  ["EFBIG", "the file has reached the largest size allowed. Raise the limit, or write somewhere else."],
  ["EDQUOT", "your share of the disk is full. Free some space, or write somewhere else."],
  ["ENOSPC", "the disk is full. Free some space, or write somewhere else."],
]);

/** What the system refuses is the user's to mend, so it becomes an input error. */
export function explainFileError(error: unknown): unknown {
  const { code = "", syscall } = (error ?? {}) as NodeJS.ErrnoException;
  const explanation = EXPLANATIONS.get(code) ?? (syscall && messageOf(error));
  return explanation ? new InputError(explanation, { cause: error }) : error;
}

/** Names the file in whatever goes wrong with it. */
export async function withFile<Result>(path: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw locate(path === "-" ? "standard input" : path, explainFileError(error));
  }
}
