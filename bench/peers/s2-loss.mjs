// s2's loss and its optimiser's step in TensorFlow.js and in jax-js, each on its WebAssembly backend.
// `weights` maps a name to { shape, values }, with matrices as (inputs, outputs). A batch has `features` (M, rows), which is
// quicker for both than gathering, and a target (M, options) for each question. Each returns `step(batch)` → the loss.
const [BLOCKS, RATE, EPSILON] = [2, 0.003, 1e-5];

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value, name)]));

/** `share(value)` marks a value that is used again, for a library that counts references. */
function lossOf({ matMul, add, mul, relu, standardize, crossEntropy, share }, weights, { features, targets }) {
  const linear = (x, name) => add(matMul(x, weights[`${name}.weight`]), weights[`${name}.bias`]);
  let x = matMul(features, weights["state_embd.weight"]);
  const losses = [];
  for (let exit = 0; exit <= BLOCKS; exit++) {
    for (const [question, target] of targets.entries()) {
      const logits = linear(share(x), `exit.${exit}.${question}`);
      losses.push(mul(crossEntropy(logits, share(target)), 0.5 ** (BLOCKS - exit)));
    }
    if (exit === BLOCKS) break;
    const normed = mul(standardize(share(x)), weights[`blk.${exit}.ffn_norm.weight`]);
    x = add(x, linear(relu(linear(normed, `blk.${exit}.ffn_up`)), `blk.${exit}.ffn_down`));
  }
  return { loss: losses.reduce((total, loss) => add(total, loss)), spent: [x, ...targets] };
}

export async function tensorflow(weights) {
  const tf = await import("@tensorflow/tfjs");
  (await import("@tensorflow/tfjs-backend-wasm")).setThreadsCount(1);
  await tf.setBackend("wasm");
  const toTensor = ({ shape, values }) => tf.tensor(values, shape);
  const variables = mapValues(weights, (weight) => tf.variable(toTensor(weight)));
  const operations = {
    ...tf,
    share: (value) => value,
    standardize(x) {
      const centred = tf.sub(x, tf.mean(x, 1, true));
      return tf.mul(centred, tf.rsqrt(tf.add(tf.mean(tf.square(centred), 1, true), EPSILON)));
    },
    crossEntropy: (logits, target) => tf.div(tf.sum(tf.mul(tf.logSoftmax(logits), target)), -logits.shape[0]),
  };
  const optimizer = tf.train.adam(RATE);
  return ({ features, targets }) =>
    tf.tidy(() => {
      const batch = { features: toTensor(features), targets: targets.map(toTensor) };
      return optimizer.minimize(() => lossOf(operations, variables, batch).loss, true).dataSync()[0];
    });
}

export async function jaxJs(weights) {
  const { defaultDevice, init, jit, nn, numpy: np, valueAndGrad } = await import("@jax-js/jax");
  await init("wasm");
  defaultDevice("wasm");
  const toArray = ({ shape, values }) => np.array(values, { shape });
  const operations = {
    matMul: np.matmul,
    add: np.add,
    mul: np.multiply,
    relu: nn.relu,
    share: (value) => value.ref,
    standardize: (x) => nn.standardize(x, -1, { epsilon: EPSILON }),
    crossEntropy: (logits, target) => nn.logSoftmax(logits, -1).mul(target).sum(-1).mean().neg(),
  };
  const loss = (values, batch) => {
    const found = lossOf(operations, values, batch);
    for (const value of found.spent) value.dispose();
    return found.loss;
  };
  const adam = ([value, first, second], gradient) => {
    const mean = first.mul(0.9).add(gradient.ref.mul(0.1));
    const square = second.mul(0.99).add(np.square(gradient).mul(0.01));
    return [value.sub(mean.ref.mul(RATE).div(np.sqrt(square.ref).add(1e-8))), mean, square];
  };
  const update = jit((before, batch) => {
    const values = mapValues(before, ([value]) => value.ref);
    const [cost, gradients] = valueAndGrad(loss)(values, batch);
    return [cost, mapValues(before, (parts, name) => adam(parts, gradients[name]))];
  });
  let state = mapValues(weights, (weight) => [toArray(weight), np.zeros(weight.shape), np.zeros(weight.shape)]);
  return ({ features, targets }) => {
    const [cost, after] = update(state, { features: toArray(features), targets: targets.map(toArray) });
    state = after;
    return cost.js();
  };
}
