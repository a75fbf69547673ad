// The same network on the same tokens, one thread each. Neither side tokenizes.
import { Engine } from "../../dist/index.node.js";
import { QUESTION_TYPES } from "../../dist/models/s1/network.js";
import { Prompter } from "../../dist/models/s1/prompt.js";
import { renderQuestions } from "../../dist/schema/question.js";
import { toOnnx } from "../peers/s1-onnx.mjs";
import { checkSame, microsEach, race } from "../race.mjs";
import { requests, rungFile } from "../s1-models.mjs";

const OPTIONS = { graphOptimizationLevel: "all", intraOpNumThreads: 1, interOpNumThreads: 1 };

const scorer = (await Engine.load(await rungFile("s1-pico", "f32"))).runtime.model.network;
const prompter = new Prompter(scorer.definition);
const prompts = requests.flatMap(({ state, questions }) =>
  renderQuestions(questions).map((question) => ({ frame: prompter.frame(question), tokens: prompter.state(state) })),
);

function ourLogits({ frame, tokens }) {
  const { first: network, machine } = scorer;
  network.forward(machine, frame, tokens, tokens.length);
  return machine.f32.slice(network.logits >> 2, (network.logits >> 2) + frame.markers.length);
}

for (const peer of ["onnxruntime-node", "onnxruntime-web"]) {
  const { env, InferenceSession, Tensor } = await import(peer);
  env.wasm.numThreads = 1;
  const session = await InferenceSession.create(toOnnx(scorer.file), OPTIONS);
  const integers = (values, sizes) => new Tensor("int64", BigInt64Array.from(values, BigInt), sizes);
  const feeds = prompts.map(({ frame: { before, last, markers, type }, tokens }) => ({
    ids: integers([...before, ...tokens, last], [1, before.length + tokens.length + 1]),
    markers: integers(markers, [markers.length]),
    type: integers([QUESTION_TYPES.indexOf(type)], []),
  }));
  const theirLogits = async (feed) => Object.values(await session.run(feed))[0].data;
  for (const [index, feed] of feeds.entries())
    checkSame(peer, ourLogits(prompts[index]), await theirLogits(feed), 1e-3);
  await race({
    work: "s1-pico, one prompt",
    beside: peer,
    unit: "µs",
    note: () => `${feeds[0].ids.size} and ${feeds[1].ids.size} tokens`,
    ours: () => microsEach(prompts, (all) => all.map(ourLogits)),
    theirs: () =>
      microsEach(feeds, async (all) => {
        for (const feed of all) await theirLogits(feed);
      }),
  });
}
