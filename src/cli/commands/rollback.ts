import { Folder } from "../../node/learn/folder.js";
import { note } from "../print/output.js";

export async function rollbackCommand(folder: string): Promise<void> {
  const [left, inUse] = await new Folder(folder).rollBack();
  note(`Rolled back from model ${left} to model ${inUse}. Model ${left} will not be promoted again.`);
}
