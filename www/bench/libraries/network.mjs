// A small convolutional network in tf.layers that learns to tell upright stripes from flat ones.

/** @typedef {typeof import('@tensorflow/tfjs-core') & typeof import('@tensorflow/tfjs-layers')} Tf */

/** @param {Tf} tf @param {number[]} shape Channels last. */
function stripes(tf, shape) {
  const [batch, height, width, channels] = shape;
  const pixels = Float32Array.from({ length: batch * height * width * channels }, (_, at) => {
    const cell = Math.floor(at / channels);
    const item = Math.floor(cell / (height * width));
    const across = item % 2 ? cell % width : Math.floor(cell / width) % height;
    return Math.sin(across + item);
  });
  const images = tf.add(tf.tensor(pixels, shape), tf.randomNormal(shape, 0, 0.5, 'float32', 1));
  const labels = Array.from({ length: batch }, (_, item) => [item % 2, 1 - (item % 2)]);
  return { images, labels: tf.tensor(labels) };
}

/**
 * The same start on every call. The wasm backend has no gradient for a convolution's filter, so there the filters stay
 * fixed and the other layers learn; the gradient passes through both pooling layers either way.
 * @param {Tf} tf @param {number[]} shape Of a batch of images, channels last.
 */
export function trainer(tf, shape) {
  const kernelInitializer = tf.initializers.glorotUniform({ seed: 1 });
  const trainable = tf.getKernel('Conv2DBackpropFilter', tf.getBackend()) !== undefined;
  const convolution = /** @type {const} */ ({
    kernelSize: 3,
    padding: 'same',
    useBias: false,
    kernelInitializer,
    trainable,
  });
  const model = tf.sequential({
    layers: [
      tf.layers.conv2d({ ...convolution, filters: 8, inputShape: shape.slice(1) }),
      tf.layers.batchNormalization(),
      tf.layers.maxPooling2d({ poolSize: 3, strides: 2, padding: 'same' }),
      tf.layers.conv2d({ ...convolution, filters: 16, activation: 'relu' }),
      tf.layers.averagePooling2d({ poolSize: 2 }),
      tf.layers.flatten(),
      tf.layers.dense({ units: 2, activation: 'softmax', kernelInitializer }),
    ],
  });
  model.compile({ optimizer: tf.train.sgd(0.01), loss: 'categoricalCrossentropy' });
  const { images, labels } = tf.tidy(() => stripes(tf, shape));
  return {
    /** Resolves to the loss before the step. */
    step: () => /** @type {Promise<number>} */ (model.trainOnBatch(images, labels)),
    dispose() {
      model.dispose();
      tf.dispose([images, labels]);
    },
  };
}
