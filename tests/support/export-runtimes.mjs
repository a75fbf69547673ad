// Runs an exported model on rows of floats, with gcc or onnxruntime. Both give the rows that `differences` takes.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

export const STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"];
export const CORTEX_M4 = ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"];

export const bytesOf = (rows) => Buffer.concat(rows.map((row) => Buffer.from(row.buffer)));

function floatsFrom(command, args, rows) {
  const bytes = execFileSync(command, args, { input: bytesOf(rows), maxBuffer: 2 ** 28 });
  return new Float32Array(Uint8Array.from(bytes).buffer);
}

/** The header's names must start with `model`. */
export function runC(folder, header, rows, flags = ["-std=c99", "-O2"]) {
  const members = [...header.matchAll(/^ {2}model_\w+_answer\w* (\w+);$/gm)].map(([, member]) => member);
  const prints = members.map(
    (member) => `
    abstain = (float)answers.${member}.abstain;
    fwrite(&abstain, sizeof abstain, 1, stdout);
    fwrite(answers.${member}.probabilities, sizeof answers.${member}.probabilities, 1, stdout);`,
  );
  const main = `#include <stdio.h>
#include "model.h"
int main(void) {
  model_state state;
  model_answers answers;
  float abstain;
  while (fread(&state, sizeof state, 1, stdin) == 1) {
    model_ask(&state, &answers);${prints.join("")}
  }
  return 0;
}
`;
  writeFileSync(join(folder, "model.h"), header);
  writeFileSync(join(folder, "main.c"), main);
  execFileSync("gcc", [...flags, ...STRICT, "main.c", "-o", "main", "-lm"], { cwd: folder, stdio: "pipe" });
  return floatsFrom(join(folder, "main"), [], rows);
}

const ONNX = `
import json, sys
import numpy, onnx, onnxruntime
path, sizes = sys.argv[1], json.loads(sys.argv[2])
onnx.checker.check_model(path, full_check=True)
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(path, options)
about = session.get_modelmeta().custom_metadata_map
names = [question["id"] + end for question in json.loads(about["skycmd.questions"]) for end in ("_abstain", "_probabilities")]
states = numpy.frombuffer(sys.stdin.buffer.read(), numpy.float32).reshape(-1, len(json.loads(about["skycmd.fields"])))
while len(states):
    size = sizes.pop(0) if len(sizes) > 1 else sizes[0]
    sys.stdout.buffer.write(numpy.column_stack(session.run(names, {"state": states[:size]})).tobytes())
    states = states[size:]
`;

/** The rows go in batches of these sizes, the last of them again and again. */
export function runOnnx(python, folder, bytes, rows, sizes = [0, ...Array(50).fill(1), 2, 3, 1000]) {
  writeFileSync(join(folder, "model.onnx"), bytes);
  return floatsFrom(python, ["-c", ONNX, join(folder, "model.onnx"), JSON.stringify(sizes)], rows);
}
